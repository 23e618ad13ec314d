package cmpsort

import (
	"math/bits"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Costly reports whether cmp is so slow that xs, though shorter than ParallelMin,
// repays a job.
func Costly[E any](xs []E, cmp func(a, b E) int) bool {
	n := len(xs)
	return n >= sortkit.TimedMin && sortkit.Costly(n*(bits.Len(uint(n))-1), func() {
		for i := range sortkit.TimedCalls {
			cmp(xs[i+1], xs[i])
		}
	})
}

// sortCostly sorts the short range lo…hi. Unless a field predicts the comparator,
// it is a merge sort in small tasks, which makes nearly the fewest calls.
func (s *sorter[E]) sortCostly(w *sched.Worker, lo, hi int) {
	xs := s.buf.Items[lo:hi]
	if guide := s.guess(w, xs, nil); guide != nil && sortByGuide(xs, guide, s.cmp) {
		return
	}
	sortkit.Permute(xs, runs.OrderInTasks(w, xs, taskBlock, s.cmp))
}
