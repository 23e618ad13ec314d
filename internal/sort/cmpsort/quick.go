package cmpsort

import (
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// quickSort is an unstable sort that needs no spare slots while
// the guide is right. It partitions by the guide alone, and asks the comparator
// only where the sorted sides meet. If they overlap there, it merges them.
func (s *sorter[E]) quickSort(w *sched.Worker, buf sortkit.Buffer[E], g *guide) {
	xs, order := buf.Items, runs.Func[E](s.cmp)
	if len(xs) < sortkit.Batch || len(xs) <= sortkit.MaxWords && !g.fewValues || sortkit.Cancelled(w) {
		s.sampleSort(w, buf, g)
		return
	}
	small := 0
	if pivot, ok := guidePivot(xs, g); ok {
		pieces := sched.Blocks{N: len(xs), Size: len(xs)}
		if len(xs) > s.share {
			pieces = sortkit.Pieces(w, len(xs))
		}
		small = sortkit.Partition(w, xs, pieces, func(_ *sched.Worker, piece []E) int {
			return partitionByGuide(piece, g, pivot)
		})
	}
	if min(small, len(xs)-small) < len(xs)/sortkit.Lopsided {
		runs.SortUnstable(w, buf, order, &sorter[E]{cmp: s.cmp, lopsided: true})
		return
	}
	sortkit.Both(w,
		func(w *sched.Worker) { s.quickSort(w, buf.Slice(0, small), g) },
		func(w *sched.Worker) { s.quickSort(w, buf.Slice(small, len(xs)), g) })
	runs.MergeAdjacent(w, buf, small, runs.Block, order)
}

// guidePivot returns the key that splits a sample of xs most evenly, and whether
// that is even enough.
func guidePivot[E any](xs []E, g *guide) (pivot uint64, ok bool) {
	var sample [sortkit.NumberSample]E
	var keys [sortkit.NumberSample]uint64
	sortkit.Sample(sample[:], xs)
	loadField(keys[:], sample[:], &g.field)
	sortkit.InsertionSort(keys[:])
	for step := range pivotReach {
		for _, i := range [...]int{sortkit.NumberSample/2 - step, sortkit.NumberSample/2 + step} {
			if keys[i-1] < keys[i] {
				return keys[i], true
			}
		}
	}
	return 0, false
}

// partitionByGuide moves the elements whose keys are below pivot to the front, and
// returns their number.
func partitionByGuide[E any](xs []E, g *guide, pivot uint64) int {
	switch g.size {
	case 8:
		return partitionByNumber[uint64](xs, g.coder(), pivot)
	case 4:
		return partitionByNumber[uint32](xs, g.coder(), pivot)
	case 2:
		return partitionByNumber[uint16](xs, g.coder(), pivot)
	}
	return partitionByNumber[uint8](xs, g.coder(), pivot)
}

// partitionByNumber swaps every element, so that no branch depends on the data. Its
// time is its count of instructions, so it steps by bytes and checks no bounds.
func partitionByNumber[T unsigned, E any](xs []E, c coder, pivot uint64) int {
	// Floats of the other sign fall on the right side however their size is read.
	if (pivot^c.flip)>>63 != 0 {
		c.flip ^= c.flipNegative
	}
	shift, size := 64-8*unsafe.Sizeof(T(0)), unsafe.Sizeof(xs[0])
	flip, limit := T(c.flip>>shift), T(pivot>>shift)
	first := unsafe.Pointer(unsafe.SliceData(xs))
	fields, small := unsafe.Add(first, c.offset), uintptr(0)
	for next, end := uintptr(0), uintptr(len(xs))*size; next < end; next += size {
		step := uintptr(sortkit.One(*(*T)(unsafe.Add(fields, next))^flip < limit))
		a, b := (*E)(unsafe.Add(first, next)), (*E)(unsafe.Add(first, small))
		*a, *b = *b, *a
		small += step * size
	}
	return int(small / size)
}
