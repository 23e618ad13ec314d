package numsort

import (
	"slices"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// sortByCounting sorts p and returns true if its range is so narrow that the
// counters take at most half as much memory as its items.
func (p part[E]) sortByCounting(w *sched.Worker) bool {
	if sortkit.Distance(p.lo, p.hi) >= countMax {
		return false
	}
	values, pieces := int(sortkit.Distance(p.lo, p.hi))+1, sortkit.Pieces(w, len(p.xs))
	if 2*values*int(unsafe.Sizeof(values)) > pieces.Size*int(unsafe.Sizeof(p.lo)) {
		return false
	}
	countingSort(w, p.xs, p.lo, values, pieces)
	return true
}

func countingSort[E integer](w *sched.Worker, xs []E, least E, values int, pieces sched.Blocks) {
	counts := make([][]int, pieces.Count())
	pieces.Each(w, func(i, lo, hi int) {
		counts[i] = tally(xs[lo:hi], least, values)
	})
	ends := counts[0]
	sched.Blocks{N: values, Size: sortkit.Pieces(w, values*len(counts)).Size/len(counts) + 1}.Each(w, func(_, lo, hi int) {
		for _, other := range counts[1:] {
			for v := lo; v < hi; v++ {
				ends[v] += other[v]
			}
		}
	})
	for v := 1; v < values; v++ {
		ends[v] += ends[v-1]
	}
	pieces.Each(w, func(_, lo, hi int) {
		for v, _ := slices.BinarySearch(ends, lo); lo < hi; v++ {
			end := min(ends[v], hi)
			fill(xs[lo:end], least+E(v))
			lo = end
		}
	})
}

func tally[E integer](xs []E, least E, values int) []int {
	counts := make([]int, values)
	for _, x := range xs {
		counts[sortkit.Distance(least, x)]++
	}
	return counts
}

func fill[E integer](xs []E, x E) {
	done := min(len(xs), fillByHand)
	for i := range done {
		xs[i] = x
	}
	for ; done < len(xs); done *= 2 {
		copy(xs[done:], xs[:done])
	}
}
