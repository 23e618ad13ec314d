package blocking

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/internal/executor/stream"
	"github.com/magpie/magpie/internal/sched"
)

// Window makes a stream read n items ahead of the results that it has yielded, and
// no further. The default, also for n = 0, is 4 items a worker, or up to 1,024 in
// all while items take microseconds.
func Window(n int) BatchOption { return batchOption(func(s *batchSettings) { s.window = n }) }

// Unordered makes a stream yield each result as soon as it is ready, so that a
// slow item holds up no other.
func Unordered() BatchOption { return batchOption(func(s *batchSettings) { s.unordered = true }) }

// Stream returns f of each item of seq, run on the pool and yielded in order,
// unless it is [Unordered]. It uses all of the pool's workers, or [Limit] of them,
// and holds a bounded number of items; see [Window].
//
// Items outlive the yield that gave them, so seq must not reuse their memory, as
// [bufio.Scanner.Bytes] does.
//
// An error from f is yielded in its item's place and ends the stream, unless it is
// to [KeepGoing]. A panic in f, the end of ctx and the pool's shutdown always end it,
// with their error. If the loop over the stream ends before the items do, the context
// that f was given is cancelled and the calls under way are waited for.
//
// Each call is a task. The first is admitted by the pool's policy, and the rest take
// turns with other work, as those of [ForEach] do. Calls that take microseconds share
// a task, unless a [Timeout], a rate limit or an observer has to tell them apart.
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
	s, err := batchSettingsOf(opts)
	if f == nil {
		err = errNilTask
	}
	return func(yield func(U, error) bool) {
		if err != nil {
			var zero U
			yield(zero, err)
			return
		}
		c := &crew[T, U]{ctx: ctx, exec: p.exec(), settings: s, f: f, inTask: executor.InTask(ctx)}
		c.options = new(s.task)
		c.options.Flow = new(executor.Flow)
		c.calls = c.exec.NewGroup(ctx, nil)
		c.stream = stream.New[T](ctx, stream.Config{
			Crew: c, Calls: c.calls, Cancel: c.calls.Cancel, Reword: c.reword,
			Window: s.window, Widest: stream.Widest, Unordered: s.unordered, KeepGoing: s.keepGoing,
			OneByOne: s.task.Timed || c.exec.CountsTasks(),
		}, yield)
		c.consume(source)
		c.stream.Finish(nil)
	}
}

// A crew maps a stream's items as tasks of a pool. Each task submits the next as it
// ends, so the pool stays busy whatever the consumer does, and others get their turn.
type crew[T, U any] struct {
	ctx      context.Context
	calls    *executor.Task // the context of the tasks
	exec     *executor.Executor
	settings batchSettings
	options  *taskSettings // allocated apart, since a task's context points to them and may outlive the stream
	f        func(context.Context, T) (U, error)
	stream   *stream.Stream[T, U]

	admitted   atomic.Bool // the first task has been submitted
	started    atomic.Bool // some task has run
	unfinished sync.WaitGroup

	// A consumer that is itself a task lends its place while it sleeps.
	inTask bool
	mu     sync.Mutex
	tasks  []*streamTask[T, U] // if inTask: the unfinished ones, among others
	waiter *executor.Waiter    // while the consumer sleeps
}

// consume returns, or panics, only once every task has finished.
func (c *crew[T, U]) consume(source stream.Source[T]) {
	defer c.calls.Discard()
	defer c.Rest(c.unfinished.Wait)
	c.stream.Consume(source)
}

// reword has an error match ErrNotStarted only if it ends a stream of which nothing ran.
func (c *crew[T, U]) reword(err error, last bool) error {
	if last && !c.started.Load() {
		return executor.NotStarted(err)
	}
	return executor.Started(err)
}

func (c *crew[T, U]) Width() int { return min(c.settings.limit, c.exec.Places()) }

func (c *crew[T, U]) Rest(wait func()) {
	if c.inTask {
		w := executor.BeginWait(c.ctx, nil)
		defer w.End(nil)
		w.WhenStuck(c.stream.Abort)
		c.mu.Lock()
		c.waiter, c.tasks = w, slices.DeleteFunc(c.tasks, (*streamTask[T, U]).isOver)
		tasks := slices.Clone(c.tasks)
		c.mu.Unlock()
		for _, t := range tasks {
			w.Await(&t.Task)
		}
	}
	wait()
}

func (c *crew[T, U]) Hire(*sched.Worker) {
	t, mode := &streamTask[T, U]{crew: c}, executor.InTurn
	if !c.admitted.Load() {
		c.admitted.Store(true)
		mode = executor.Timer
	}
	t.Init(c.calls, c.exec, t, c.options)
	c.unfinished.Add(1)
	if err := c.exec.Submit(c.calls, &t.Task, mode); err != nil {
		t.Finish(executor.End{Err: err})
	} else if c.inTask {
		c.mu.Lock()
		c.tasks = executor.AppendLive(c.tasks, t, (*streamTask[T, U]).isOver)
		w := c.waiter
		c.mu.Unlock()
		w.Await(&t.Task)
	}
}

type streamTask[T, U any] struct {
	executor.Detailed
	crew     *crew[T, U]
	returned bool
	over     atomic.Bool
}

func (t *streamTask[T, U]) isOver() bool { return t.over.Load() }

func (t *streamTask[T, U]) Run(ctx context.Context) error {
	c := t.crew
	if !c.started.Load() {
		c.started.Store(true)
	}
	_, err := c.stream.Work(ctx, nil, c.f, 0)
	t.returned = true
	return err
}

func (t *streamTask[T, U]) Finish(end executor.End) {
	c := t.crew
	defer c.unfinished.Done()
	if t.over.Store(true); end.Started {
		t.crew = nil // a kept context must not keep the stream
	}
	switch {
	case t.returned:
	case end.Started:
		c.stream.Abort(end.Err)
	default:
		refused := errors.Is(end.Err, ErrFull) || errors.Is(end.Err, ErrDropped) || errors.Is(end.Err, ErrClosed)
		c.stream.Fail(end.Err, refused || c.calls.Ended())
	}
	if c.stream.Stay() {
		c.Hire(nil)
	}
}
