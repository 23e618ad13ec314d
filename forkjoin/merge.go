package forkjoin

import (
	"cmp"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Merge returns a new sorted slice with the elements of a and b, which must each
// be sorted as by [Sort]. Among equal elements, those of a come first. If a or b is
// not sorted, the result has the same elements in some order.
func Merge[S ~[]E, E cmp.Ordered](a, b S, opts ...Option) S {
	return merge(a, b, runs.Natural[E]{}, opts)
}

// MergeFunc is [Merge] for slices that are sorted by cmp, which is called from
// several goroutines at once. A panic in cmp is raised as a [*PanicError].
func MergeFunc[S ~[]E, E any](a, b S, cmp func(a, b E) int, opts ...Option) S {
	return merge(a, b, runs.Func[E](cmp), opts)
}

func merge[E any](a, b []E, order runs.Order[E], opts []Option) []E {
	merged := sortkit.Uncleared[E](len(a) + len(b))
	if len(merged) <= runs.Block {
		defer sched.WrapPanic()
		runs.Merge(nil, merged, a, b, runs.Block, order)
	} else {
		run(opts, func(w *sched.Worker) { runs.Merge(w, merged, a, b, runs.Block, order) })
	}
	return merged
}
