package forkjoin

import (
	"cmp"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/cmpsort"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Merge returns a new sorted slice with the elements of a and b, which must each
// be sorted as by [Sort]. Among equal elements, those of a come first. If a or b is
// not sorted, the result has the same elements in some order.
func Merge[S ~[]E, E cmp.Ordered](a, b S, opts ...Option) S {
	merged := sortkit.Uncleared[E](len(a) + len(b))
	if len(merged) <= cmpsort.MergeBlock {
		cmpsort.Merge(nil, merged, a, b)
	} else {
		run(opts, func(w *sched.Worker) { cmpsort.Merge(w, merged, a, b) })
	}
	return merged
}

// MergeFunc is [Merge] for slices that are sorted by cmp, which is called from
// several goroutines at once. A panic in cmp is raised as a [*PanicError].
func MergeFunc[S ~[]E, E any](a, b S, cmp func(a, b E) int, opts ...Option) S {
	merged := sortkit.Uncleared[E](len(a) + len(b))
	if len(merged) <= cmpsort.MergeBlock {
		defer sched.WrapPanic()
		cmpsort.MergeFunc(nil, merged, a, b, cmp)
	} else {
		run(opts, func(w *sched.Worker) { cmpsort.MergeFunc(w, merged, a, b, cmp) })
	}
	return merged
}
