package blocking

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"sync"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/internal/executor/stream"
	"github.com/magpie/magpie/internal/sched"
)

// A streamOption means nothing to a batch over a slice.
type streamOption func(*stream.Config)

func (streamOption) applyTo(*batchSettings) {}

// KeepGoing makes a stream yield each item's error in its place, and go on.
func KeepGoing() BatchOption { return streamOption(func(c *stream.Config) { c.KeepGoing = true }) }

// Window makes a stream read n items ahead of the results that it has yielded, and
// no further. The default, also for n = 0, is 4 items a worker, or up to 1,024 in
// all while items take microseconds.
func Window(n int) BatchOption { return streamOption(func(c *stream.Config) { c.Window = n }) }

// Unordered makes a stream yield each result as soon as it is ready, so that a
// slow item holds up no other.
func Unordered() BatchOption { return streamOption(func(c *stream.Config) { c.Unordered = true }) }

// Stream returns f of each item of seq, run on the pool and yielded in order,
// unless it is [Unordered]. It uses all of the pool's workers, or [Limit] of them,
// and holds a bounded number of items; see [Window].
//
// Items outlive the yield that gave them, so seq must not reuse their memory, as
// [bufio.Scanner.Bytes] does.
//
// An error or panic of f ends the stream, as does the end of ctx, or a pool that
// will take none of its tasks. An error is yielded in its item's place, and a panic
// at once. If the loop over the stream ends before the items do, the context that
// f was given is cancelled and the calls under way are waited for.
//
// Each call is a task of the pool. Calls that take microseconds share one, unless
// a [Timeout], a rate limit or an observer has to tell them apart.
//
// seq is read on the goroutine that ranges over the stream, so nothing is yielded
// while seq waits, and seq must not wait for a result. [StreamChan] has no such limit.
func Stream[T, U any](ctx context.Context, p *Pool, seq iter.Seq[T], f func(context.Context, T) (U, error), opts ...BatchOption) iter.Seq2[U, error] {
	return streamOf(ctx, p, stream.Seq(seq), f, opts)
}

// Stream2 is [Stream] for a sequence of pairs, which likewise outlive their yield.
// If the second of each pair is an error, have f return it.
//
// It is how streams chain, on either kind of pool. If seq is itself a stream,
// results are yielded while that one waits, and an error or a break stops both.
func Stream2[K, V, U any](ctx context.Context, p *Pool, seq iter.Seq2[K, V], f func(context.Context, K, V) (U, error), opts ...BatchOption) iter.Seq2[U, error] {
	return streamOf(ctx, p, stream.Pairs(seq), stream.OnPairs(f), opts)
}

// StreamChan is [Stream] for the items of a channel, until that is closed. It
// yields results, and notices the end of ctx, while the channel is quiet.
//
// Items outlive their receipt, so the sender must not reuse their memory. A stream
// that ends early drops the items it holds, and leaves the rest in the channel.
func StreamChan[T, U any](ctx context.Context, p *Pool, ch <-chan T, f func(context.Context, T) (U, error), opts ...BatchOption) iter.Seq2[U, error] {
	return streamOf(ctx, p, stream.Chan(ch), f, opts)
}

func streamOf[T, U any](ctx context.Context, p *Pool, source stream.Source[T], f func(context.Context, T) (U, error), opts []BatchOption) iter.Seq2[U, error] {
	b := &batchSettings{limit: math.MaxInt}
	config := stream.Config{Widest: stream.Widest}
	for _, opt := range opts {
		if set, ok := opt.(streamOption); ok {
			set(&config)
		}
		opt.applyTo(b)
	}
	config.OneByOne = b.task.Timed || p.exec().CountsTasks()
	var err error
	switch {
	case f == nil:
		err = errNilTask
	case b.limit < 1:
		err = fmt.Errorf("blocking: Limit is %d, must be at least 1", b.limit)
	case config.Window < 0:
		err = fmt.Errorf("blocking: Window is %d, must not be negative", config.Window)
	}
	return func(yield func(U, error) bool) {
		if err != nil {
			var zero U
			yield(zero, err)
			return
		}
		calls, cancel := context.WithCancel(ctx)
		defer cancel()
		c := &crew[T, U]{exec: p.exec(), batch: *b, f: f, calls: calls, waiter: executor.BeginWait(ctx, nil)}
		defer c.waiter.End(nil)
		c.batch.task.Lane = new(executor.Lane)
		config := config
		config.Crew, config.Calls, config.Cancel = c, calls, cancel
		c.stream = stream.New[T](ctx, config, yield)
		c.pump(source)
		c.stream.Finish(nil)
	}
}

// A crew maps a stream's items as tasks of a pool. Each task submits the next as it
// ends, so the pool stays busy whatever the consumer does, and others get their turn.
type crew[T, U any] struct {
	exec   *executor.Executor
	batch  batchSettings
	f      func(context.Context, T) (U, error)
	stream *stream.Stream[T, U]
	calls  context.Context
	waiter *executor.Waiter
	tasks  sync.WaitGroup
}

func (c *crew[T, U]) pump(source stream.Source[T]) {
	defer c.tasks.Wait()
	c.stream.Pump(source)
}

func (c *crew[T, U]) Width() int { return min(c.batch.limit, c.exec.Places()) }

func (c *crew[T, U]) Rest(wait func()) { wait() }

func (c *crew[T, U]) Hire(*sched.Worker) {
	t := &streamTask[T, U]{crew: c}
	t.Init(c.calls, c.exec, t, &c.batch.task)
	c.tasks.Add(1)
	if err := c.exec.Submit(c.calls, &t.Task, executor.Timer); err != nil {
		t.Finish(executor.End{Err: err})
	} else {
		c.waiter.Await(&t.Task)
	}
}

type streamTask[T, U any] struct {
	executor.Detailed
	crew     *crew[T, U]
	returned bool
}

func (t *streamTask[T, U]) Run(ctx context.Context) error {
	_, err := t.crew.stream.Work(ctx, nil, t.crew.f, 0)
	t.returned = true
	return err
}

func (t *streamTask[T, U]) Finish(end executor.End) {
	c := t.crew
	defer c.tasks.Done()
	switch {
	case t.returned:
	case end.Started:
		c.stream.Abort(end.Err)
	case errors.Is(end.Err, ErrFull) && c.stream.Leave():
		return
	default:
		c.stream.Fail(end.Err, !executor.IsContextError(end.Err))
	}
	if c.stream.Stay() {
		c.Hire(nil)
	}
}
