package cmpsort

import (
	"math/bits"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sortkit"
)

// The most elements that one task of sortCostly sorts, and merges.
const (
	costlyBlock = 32
	costlyMerge = 256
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
	if guide := s.guessField(xs); guide != nil && sortByField(xs, guide, s.cmp) {
		return
	}
	indexes := make([]uint16, 2*len(xs))
	order, spare := identity(indexes[:len(xs)]), indexes[len(xs):]
	sortIndexesInTasks(w, xs, order, spare, s.cmp)
	sortkit.Permute(xs, order)
}

// sortIndexesInTasks is sortIndexes in parallel. It needs as many spare.
func sortIndexesInTasks[E any](w *sched.Worker, xs []E, order, spare []uint16, cmp func(a, b E) int) {
	if sortkit.Cancelled(w) {
		return
	}
	if len(order) <= costlyBlock {
		sortIndexes(xs, order, spare, cmp)
		return
	}
	mid := len(order) / 2
	sched.Do(w,
		func(w *sched.Worker) { sortIndexesInTasks(w, xs, order[:mid], spare[:mid], cmp) },
		func(w *sched.Worker) { sortIndexesInTasks(w, xs, order[mid:], spare[mid:], cmp) })
	if !sortkit.Cancelled(w) {
		copy(spare, order)
		byElement := func(a, b uint16) int { return cmp(xs[a], xs[b]) }
		mergeBlocks(w, order, spare[:mid], spare[mid:], costlyMerge, byElement, mergeSerial[uint16])
	}
}
