package forkjoin

import (
	"context"

	"github.com/magpie/magpie/internal/sched"
)

// ForEach calls f on each element in parallel. At the first error, or when ctx
// ends, it starts no more, cancels the context that f was given, waits for the
// calls under way and returns the error.
func ForEach[T any](ctx context.Context, xs []T, f func(ctx context.Context, i int, x T) error, opts ...Option) error {
	return untilError(ctx, len(xs), opts, func(ctx context.Context, w *Worker, lo, hi int) (int, error) {
		return visit(ctx, w, xs[lo:hi], lo, f)
	})
}

// visit and tryMapInto return how many items they did. They stop as soon as the
// call is not quiet and leave finding out why to untilError, because even an
// untaken call in their loop would slow tiny items by a third.
func visit[T any](ctx context.Context, w *Worker, xs []T, offset int, f func(context.Context, int, T) error) (int, error) {
	for i := range xs {
		if err := f(ctx, offset+i, xs[i]); err != nil || !w.quiet() {
			return i + 1, err
		}
	}
	return len(xs), nil
}

func (w *Worker) quiet() bool { return sched.Quiet(w.core()) }

// MapErr is [Map] for a function that can fail. It stops as [ForEach] does, and
// then returns no results.
func MapErr[T, U any](ctx context.Context, xs []T, f func(context.Context, T) (U, error), opts ...Option) ([]U, error) {
	out := make([]U, len(xs))
	err := untilError(ctx, len(xs), opts, func(ctx context.Context, w *Worker, lo, hi int) (int, error) {
		return tryMapInto(ctx, w, out[lo:hi], xs[lo:hi], f)
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}

func tryMapInto[T, U any](ctx context.Context, w *Worker, out []U, xs []T, f func(context.Context, T) (U, error)) (_ int, err error) {
	out = out[:len(xs)]
	for i := range xs {
		if out[i], err = f(ctx, xs[i]); err != nil {
			return i + 1, err
		}
		if !w.quiet() { // joined to the test above, it compiles to a slower loop
			return i + 1, nil
		}
	}
	return len(xs), nil
}

// Nothing is inlined into the closures of a function that is itself inlined.
//
//go:noinline
func untilError(ctx context.Context, n int, opts []Option, body func(ctx context.Context, w *Worker, lo, hi int) (int, error)) error {
	return runContext(ctx, opts, func(w *sched.Worker) error {
		ctx := w.Context()
		l := sched.Loop[none]{N: n, Grain: sched.Merged(opts).Grain, NeverBlocks: true}
		l.Chunk = func(w *sched.Worker, _ none, lo, hi int) (_ none) {
			defer func() {
				// If body panicked, calls that wait on the context must still end.
				if lo < hi && w.Err() == nil {
					w.Fail(context.Canceled)
				}
				if sched.ErrNow(w) != nil {
					l.Stop()
				}
			}()
			for lo < hi && w.Err() == nil {
				done, err := body(ctx, public(w), lo, hi)
				w.Fail(err)
				lo += done
			}
			return
		}
		l.Run(w)
		return nil
	})
}
