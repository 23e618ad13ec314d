package forkjoin

import (
	"context"
	"iter"
	"time"

	"github.com/magpie/magpie/internal/executor/stream"
	"github.com/magpie/magpie/internal/sched"
)

// Unordered makes a stream yield each result as soon as it is ready, so that a
// slow item holds up no other.
func Unordered() Option { return with(sched.Options{Unordered: true}) }

// Stream returns f of each item of seq, computed in parallel and yielded in order,
// unless it is [Unordered]. It holds a bounded number of items; see [Window].
//
// Items outlive the yield that gave them, so seq must not reuse their memory, as
// [bufio.Scanner.Bytes] does. To map the lines of a reader, use [StreamReader].
//
// An error from f is yielded in its item's place and ends the stream, unless it is
// to [KeepGoing]. When ctx ends, the stream ends with its error and cause. However
// the loop over the stream ends, by a break, an error or a panic, the context that
// f was given is cancelled and the calls under way are waited for.
//
// seq is read on the goroutine that ranges over the stream, so nothing is yielded
// while seq waits, and seq must not wait for a result. [StreamChan] has no such limit.
func Stream[T, U any](ctx context.Context, seq iter.Seq[T], f func(context.Context, T) (U, error), opts ...Option) iter.Seq2[U, error] {
	return streamOf(ctx, stream.Seq(seq), f, configOf(opts))
}

// Stream2 is [Stream] for a sequence of pairs, which likewise outlive their yield.
// If the second of each pair is an error, have f return it.
//
// It is how streams chain, on either kind of pool. If seq is itself a stream,
// results are yielded while that one waits, and an error or a break stops both.
func Stream2[K, V, U any](ctx context.Context, seq iter.Seq2[K, V], f func(context.Context, K, V) (U, error), opts ...Option) iter.Seq2[U, error] {
	return streamOf(ctx, stream.Pairs(seq), stream.OnPairs(f), configOf(opts))
}

// StreamChan is [Stream] for the items of a channel, until that is closed. It
// yields results, and notices the end of ctx, while the channel is quiet.
//
// Items outlive their receipt, so the sender must not reuse their memory. A stream
// that ends early drops the items it holds, and leaves the rest in the channel.
func StreamChan[T, U any](ctx context.Context, ch <-chan T, f func(context.Context, T) (U, error), opts ...Option) iter.Seq2[U, error] {
	return streamOf(ctx, stream.Chan(ch), f, configOf(opts))
}

func streamOf[T, U any](ctx context.Context, source stream.Source[T], f func(context.Context, T) (U, error), cfg sched.Config) iter.Seq2[U, error] {
	return func(yield func(U, error) bool) {
		c := crew[T, U]{config: cfg, f: f}
		c.config.Impatient = true
		sched.Enter(ctx, &c.config, func(w *sched.Worker) { c.run(ctx, w, source, yield) })
	}
}

// A crew maps a stream's items as tasks of a scope, for one loop over the stream.
type crew[T, U any] struct {
	config sched.Config
	f      func(context.Context, T) (U, error)
	// newF, if set, gives each task an f of its own, and what to call as the task ends.
	newF func() (f func(context.Context, T) (U, error), done func())

	stream   *stream.Stream[T, U]
	calls    context.Context
	consumer *sched.Worker
	group    *sched.Group
}

func (c *crew[T, U]) run(ctx context.Context, w *sched.Worker, source stream.Source[T], yield func(U, error) bool) {
	calls, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c.calls, c.consumer = calls, w
	o := &c.config.Options
	config := stream.Config{
		Crew: c, Consumer: w, MapOne: c.mapOne, Calls: calls, Cancel: cancel,
		Window: o.Window, Unordered: o.Unordered, KeepGoing: o.KeepGoing,
	}
	if !source.Large {
		config.Widest = stream.Widest * w.Width()
	}
	// A consumer lends its place while it sleeps. But inside another job, whoever
	// borrows the place might take a task that waits for a lock of the consumer's.
	config.KeepsPlace = o.In != nil || w.Width() == 1 || o.Pool != nil && o.Pool.Closed()
	c.stream = stream.New[T](ctx, config, yield)
	if o.In != nil {
		defer context.AfterFunc(w.Context(), func() { c.stream.Abort(nil) })()
	}
	c.stream.Finish(sched.Scope(w, func(g *sched.Group) error {
		defer g.Stop()
		c.group = g
		c.stream.Consume(source)
		return nil
	}))
}

func (c *crew[T, U]) work(w *sched.Worker, atMost time.Duration) bool {
	f := c.f
	if c.newF != nil {
		var done func()
		f, done = c.newF()
		defer done()
	}
	mapped, _ := c.stream.Work(c.calls, w, f, atMost)
	return mapped
}

func (c *crew[T, U]) Run(w *sched.Worker) error {
	if c.work(w, streamTask); c.stream.Stay() {
		c.group.Go(w, c)
	}
	return nil
}

func (c *crew[T, U]) Width() int { return c.consumer.Width() }

// The consumer's worker is adopted wherever it is used, because a sequence may call
// yield from other goroutines, one at a time.

func (c *crew[T, U]) mapOne() bool {
	defer sched.Adopt(c.consumer)()
	if sched.MeterOf(c.consumer) == nil {
		return c.work(c.consumer, 0)
	}
	var mapped bool
	sched.AsTaskOf(c.group, c.consumer, func() { mapped = c.work(c.consumer, 0) })
	return mapped
}

func (c *crew[T, U]) Rest(wait func()) {
	defer sched.Adopt(c.consumer)()
	c.consumer.Block(wait)
}

func (c *crew[T, U]) Hire(by *sched.Worker) {
	switch by {
	case nil: // the stream's timer, which is a job for as long as this takes
		sched.Enter(context.Background(), new(sched.Config), c.Hire)
		return
	case c.consumer:
		defer sched.Adopt(by)()
	}
	c.group.Go(by, c)
}
