package cmpsort

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// sortsInPlace reports whether quickSort may be used with g, and pays.
func (s *sorter[E]) sortsInPlace(g *guide) bool {
	return !s.stable && g != nil && g.kind != reflect.String && len(g.leads) == 0 && unsafe.Sizeof(*new(E)) <= inPlaceMax
}

// quickSort is an unstable sort of the range lo…hi that needs no spare slots while
// the guide is right. It partitions by the guide alone, and asks the comparator
// only where the sorted sides meet. If they overlap there, it merges them.
func (s *sorter[E]) quickSort(w *sched.Worker, lo, hi int, g *guide) {
	xs, order := s.buf.Items[lo:hi], runs.Func[E](s.cmp)
	if len(xs) <= quickLeaf || sortkit.Cancelled(w) {
		s.sampleSort(w, lo, hi, g)
		return
	}
	small := 0
	if pivot, ok := guidePivot(xs, g); ok {
		team := w
		if w != nil && len(xs) <= min(sortkit.Share(w, len(s.buf.Items)), serialPassMax) {
			team = nil
		}
		small = sortkit.Partition(team, xs, sortkit.Pieces(team, len(xs)), func(_ *sched.Worker, piece []E) int {
			return partitionByGuide(piece, g, pivot)
		})
	}
	if min(small, len(xs)-small) < len(xs)/lopsided {
		runs.SortUnstable(w, s.buf, lo, hi, order, func(w *sched.Worker, _ *sortkit.Buffer[E], lo, hi int) {
			s.sampleSort(w, lo, hi, s.guess(w, s.buf.Items[lo:hi], nil))
		})
		return
	}
	sortkit.Halves(w, lo, lo+small, hi, func(w *sched.Worker, lo, hi int) { s.quickSort(w, lo, hi, g) })
	runs.MergeAdjacent(w, s.buf, lo, lo+small, hi, order)
}

// guidePivot returns the key that splits a sample of xs most evenly, and whether
// that is even enough.
func guidePivot[E any](xs []E, g *guide) (pivot uint64, ok bool) {
	var sample [pivotSample]E
	var keys [pivotSample]uint64
	sortkit.Sample(sample[:], xs)
	loadField(keys[:], sample[:], &g.field)
	slices.Sort(keys[:])
	for step := range pivotSample / 3 {
		for _, i := range [...]int{pivotSample/2 - step, pivotSample/2 + step} {
			if keys[i-1] < keys[i] {
				return keys[i], true
			}
		}
	}
	return 0, false
}

// partitionByGuide moves the elements whose keys are below pivot to the front, and
// returns their number. It swaps every element, so that no branch depends on the data.
func partitionByGuide[E any](xs []E, g *guide, pivot uint64) (small int) {
	var keys [sortkit.Batch]uint64
	for batch := range slices.Chunk(xs, len(keys)) {
		loadField(keys[:], batch, &g.field)
		small = swapBelow(xs, small, batch, keys[:len(batch)], pivot)
	}
	return small
}

//go:noinline
func swapBelow[E any](xs []E, small int, batch []E, keys []uint64, pivot uint64) int {
	batch = batch[:len(keys)]
	for i, key := range keys {
		batch[i], xs[small] = xs[small], batch[i]
		small += sortkit.One(key < pivot)
	}
	return small
}
