package future

import (
	"context"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/internal/executor/outcome"
	"github.com/magpie/magpie/runtime/compute"
)

// Pool is a *compute.Pool or a *blocking.Pool.
type Pool interface{ host }

type host = executor.Host

// Option says how a continuation runs.
type Option func(*options)

type options struct{ pool Pool }

// On runs the continuation on p instead of the default compute pool. Use a
// blocking pool for one that waits.
//
// If the pool is full, the continuation waits its turn without holding a
// goroutine; a blocking pool that rejects or drops fails its future instead.
// When the input is complete already, the call that adds the continuation is an
// ordinary submission, and may wait for room or run it as the pool's policy says.
func On(p Pool) Option { return func(o *options) { o.pool = p } }

func executorFor(opts []Option) *executor.Executor {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	if o.pool == nil {
		o.pool = compute.Default()
	}
	return executor.Of(o.pool)
}

// Then runs f with in's value, under ctx. If in fails, f is skipped and the
// error is passed on. If ctx ends first, the result fails at once and in carries on.
func Then[T, R any](ctx context.Context, in *Future[T], f func(context.Context, T) (R, error), opts ...Option) *Future[R] {
	c := in.cell()
	return follow(ctx, c.Node(), opts, func(ctx context.Context) (R, error) { return f(ctx, c.Read().Value) })
}

func follow[R any](ctx context.Context, in *outcome.Node, opts []Option, f func(context.Context) (R, error)) *Future[R] {
	return public(outcome.Follow(ctx, executorFor(opts), in, outcome.SkipIfFailed[R](in), f))
}

// Compose is [Then] for a function that starts more work: the result is that of
// the future which f returns, and no worker waits for it. Cancelling the result
// cancels the context that f was given.
func Compose[T, R any](ctx context.Context, in *Future[T], f func(context.Context, T) (*Future[R], error), opts ...Option) *Future[R] {
	c := in.cell()
	return public(outcome.FollowFlat(ctx, executorFor(opts), c.Node(), func(ctx context.Context) (*outcome.Cell[R], error) {
		inner, err := f(ctx, c.Read().Value)
		return inner.cell(), err
	}))
}

// Combine runs f with the values of a and b. It fails as soon as either does.
func Combine[A, B, R any](ctx context.Context, a *Future[A], b *Future[B], f func(context.Context, A, B) (R, error), opts ...Option) *Future[R] {
	ca, cb := a.cell(), b.cell()
	both := all([]*outcome.Node{ca.Node(), cb.Node()}, func() struct{} { return struct{}{} })
	return follow(ctx, both.Node(), opts, func(ctx context.Context) (R, error) {
		return f(ctx, ca.Read().Value, cb.Read().Value)
	})
}

// Recover runs f with in's error. If in succeeds, f is skipped and the value is
// passed on. Like any step, f does not start once ctx has ended.
func Recover[R any](ctx context.Context, in *Future[R], f func(context.Context, error) (R, error), opts ...Option) *Future[R] {
	c := in.cell()
	skip := func() (outcome.Result[R], bool) {
		if c.Node().Peek() == nil {
			return c.Read(), true
		}
		return outcome.Result[R]{}, false
	}
	return public(outcome.Follow(ctx, executorFor(opts), c.Node(), skip, func(ctx context.Context) (R, error) {
		return f(ctx, c.Read().Err)
	}))
}
