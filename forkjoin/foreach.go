package forkjoin

import (
	"context"

	"github.com/magpie/magpie/internal/sched"
)

// ForEach calls f on each element in parallel. At the first error, or when ctx
// ends, it starts no more, cancels the context that f was given, waits for the
// calls under way and returns the error.
func ForEach[T any](ctx context.Context, xs []T, f func(ctx context.Context, i int, x T) error, opts ...Option) error {
	return untilError(ctx, len(xs), opts, func(ctx context.Context, w *Worker, lo, hi int) error {
		return visit(ctx, w, xs[:hi], lo, f)
	})
}

func visit[T any](ctx context.Context, w *Worker, xs []T, from int, f func(context.Context, int, T) error) error {
	for i := from; i < len(xs) && w.Err() == nil; i++ {
		if err := f(ctx, i, xs[i]); err != nil {
			return err
		}
	}
	return nil
}

// MapErr is [Map] for a function that can fail. It stops as [ForEach] does, and
// then returns no results.
func MapErr[T, U any](ctx context.Context, xs []T, f func(context.Context, T) (U, error), opts ...Option) ([]U, error) {
	out := make([]U, len(xs))
	err := untilError(ctx, len(xs), opts, func(ctx context.Context, w *Worker, lo, hi int) error {
		return tryMapInto(ctx, w, out[lo:hi], xs[lo:hi], f)
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}

func tryMapInto[T, U any](ctx context.Context, w *Worker, out []U, xs []T, f func(context.Context, T) (U, error)) (err error) {
	for i := 0; i < len(xs) && w.Err() == nil; i++ {
		if out[i], err = f(ctx, xs[i]); err != nil {
			return err
		}
	}
	return nil
}

func untilError(ctx context.Context, n int, opts []Option, body func(ctx context.Context, w *Worker, lo, hi int) error) error {
	return runContext(ctx, opts, func(w *sched.Worker) error {
		ctx := w.Context()
		l := sched.Loop[none]{N: n, Grain: merged(opts).grain, NeverBlocks: true}
		l.Chunk = func(w *sched.Worker, _ none, lo, hi int) (_ none) {
			// If body panics, calls that wait on the context must still end.
			err := context.Canceled
			defer func() {
				if err != nil || sched.ErrNow(w) != nil {
					w.Fail(err)
					l.Stop()
				}
			}()
			err = body(ctx, (*Worker)(w), lo, hi)
			return
		}
		l.Run(w)
		return nil
	})
}
