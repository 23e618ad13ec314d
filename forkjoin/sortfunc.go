package forkjoin

import (
	"context"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/cmpsort"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// SortFunc is a parallel [slices.SortFunc]: it sorts xs in ascending order as cmp
// defines it, with equal elements in any order. cmp is called from several
// goroutines at once, unless the caller is quicker sorting alone. As in package
// slices, only whether its result is negative counts, so a comparator ported from a
// less function works.
//
// It makes O(n log n) calls to cmp on any input, and about n on sorted or reversed
// input. It is quickest when cmp orders by numbers or strings that are stored in
// the element itself, as cmp.Compare(a.Age, b.Age) does: the sort notices, and
// then calls cmp only a few times an element. For a computed key, or a field
// behind a pointer, [SortByKey] or [SortByKeys] is much quicker.
//
// If cmp(a, b) < 0 is not a strict weak ordering, or cmp panics, the sort still ends
// and xs holds its original elements in some order. A panic is raised as a
// [*PanicError].
//
// The extra memory is at most one copy of xs, and working memory: 330 KiB for each
// worker, and samples and tables that total under a tenth of a copy plus 4 bytes an
// element. Nothing is kept after the call.
func SortFunc[S ~[]E, E any](xs S, cmp func(a, b E) int, opts ...Option) {
	if !sortedAlone(xs, cmp, cmpsort.Unstable) {
		run(opts, func(w *sched.Worker) { cmpsort.Sort(w, xs, cmp, cmpsort.Unstable) })
	}
}

// SortStableFunc is [SortFunc], but keeps equal elements in their original order.
func SortStableFunc[S ~[]E, E any](xs S, cmp func(a, b E) int, opts ...Option) {
	if !sortedAlone(xs, cmp, cmpsort.Stable) {
		run(opts, func(w *sched.Worker) { cmpsort.Sort(w, xs, cmp, cmpsort.Stable) })
	}
}

// SortFuncContext is [SortFunc], but stops early when ctx ends. It then returns
// the context's error, and xs holds its original elements in some order. Each
// worker may make a few hundred thousand more calls to cmp before it notices.
func SortFuncContext[S ~[]E, E any](ctx context.Context, xs S, cmp func(a, b E) int, opts ...Option) error {
	return sortFuncContext(ctx, xs, cmp, cmpsort.Unstable, opts)
}

// SortStableFuncContext is [SortStableFunc], but stops early as [SortFuncContext] does.
func SortStableFuncContext[S ~[]E, E any](ctx context.Context, xs S, cmp func(a, b E) int, opts ...Option) error {
	return sortFuncContext(ctx, xs, cmp, cmpsort.Stable, opts)
}

func sortFuncContext[E any](ctx context.Context, xs []E, cmp func(a, b E) int, stability cmpsort.Stability, opts []Option) error {
	if ctx.Err() == nil && sortedAlone(xs, cmp, stability) {
		return nil
	}
	return runContext(ctx, opts, func(w *sched.Worker) error {
		cmpsort.Sort(w, xs, cmp, stability)
		return w.Err()
	})
}

// sortedAlone sorts xs on the caller and reports true, unless a job would pay.
func sortedAlone[E any](xs []E, cmp func(a, b E) int, stability cmpsort.Stability) bool {
	defer sched.WrapPanic()
	if len(xs) >= sortkit.ParallelMin || cmpsort.Costly(xs, cmp) {
		return false
	}
	cmpsort.Sort(nil, xs, cmp, stability)
	return true
}
