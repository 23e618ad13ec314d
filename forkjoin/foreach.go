package forkjoin

import (
	"context"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// ForEach calls f on each element in parallel. At the first error, or when ctx
// ends, it starts no more, cancels the context that f was given, waits for the
// calls under way and returns the error. With [KeepGoing] an error stops nothing,
// and ForEach returns a [*BatchError].
func ForEach[T any](ctx context.Context, xs []T, f func(ctx context.Context, i int, x T) error, opts ...Option) error {
	if sched.Merged(opts).KeepGoing {
		return keepGoing(ctx, xs, f, opts)
	}
	return forEach(ctx, xs, f, opts)
}

func forEach[T any](ctx context.Context, xs []T, f func(ctx context.Context, i int, x T) error, opts []Option) error {
	return untilError(ctx, len(xs), opts, func(ctx context.Context, w *Worker, lo, hi int) (int, error) {
		return visit(ctx, w, xs[lo:hi], lo, f)
	})
}

// visit and tryMapInto return how many items they did. They stop as soon as they
// are roused and leave finding out why to untilError, because even an
// untaken call in their loop would slow tiny items by a third.
func visit[T any](ctx context.Context, w *Worker, xs []T, offset int, f func(context.Context, int, T) error) (int, error) {
	for i := range xs {
		if err := f(ctx, offset+i, xs[i]); err != nil || w.roused() {
			return i + 1, err
		}
	}
	return len(xs), nil
}

// MapErr is [Map] for a function that can fail. It stops as [ForEach] does, and
// then returns no results. With [KeepGoing] it returns them beside a [*BatchError],
// with the zero value for each item that failed.
func MapErr[T, U any](ctx context.Context, xs []T, f func(context.Context, T) (U, error), opts ...Option) ([]U, error) {
	if sched.Merged(opts).KeepGoing {
		return mapAll(ctx, xs, f, opts)
	}
	out := sortkit.Uncleared[U](len(xs))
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
		if w.roused() { // joined to the test above, it compiles to a slower loop
			return i + 1, nil
		}
	}
	return len(xs), nil
}

// ForWith is [For] for a body that can fail and needs scratch space. It calls newState
// at most once a worker, and passes each range with a state that nobody else is using.
// It stops as [ForEach] does, so a long body should ask ctx.
func ForWith[S any](ctx context.Context, n int, newState func() S, body func(ctx context.Context, state S, lo, hi int) error, opts ...Option) error {
	return runContext(ctx, opts, func(w *sched.Worker) error {
		ctx, l := w.Context(), newLoop[foldState[S]](n, opts)
		l.Body = func(w *sched.Worker, s foldState[S], lo, hi int) foldState[S] {
			attempt(w, l.Stop, func() error {
				s = s.with(hi-lo, newState)
				return body(ctx, s.value, lo, hi)
			})
			return s
		}
		l.States(w)
		return nil
	})
}

// Nothing is inlined into the closures of a function that is itself inlined.
//
//go:noinline
func untilError(ctx context.Context, n int, opts []Option, body func(ctx context.Context, w *Worker, lo, hi int) (int, error)) error {
	return runContext(ctx, opts, func(w *sched.Worker) error {
		ctx, l := w.Context(), newLoop[none](n, opts)
		l.Items = func(w *sched.Worker, _ none, lo, hi int) (none, int) {
			attempt(w, l.Stop, func() (err error) {
				for done, more := 0, true; more; more = err == nil && lo < hi && !sched.Roused(w) && w.Err() == nil {
					end := hi
					if !sched.Quiet(w) { // only asking its context can tell
						end = lo + 1
					}
					done, err = body(ctx, public(w), lo, end)
					lo += done
				}
				return err
			})
			return none{}, lo
		}
		l.Run(w)
		return nil
	})
}

// attempt calls f unless w's call has ended, and then stop if it has.
func attempt(w *sched.Worker, stop func(), f func() error) {
	err := context.Canceled // if f panics, calls that wait on the context must still end
	defer func() {
		if w.Fail(err); sched.ErrNow(w) != nil {
			stop()
		}
	}()
	if w.Err() == nil {
		err = f()
	} else {
		err = nil
	}
}
