package runs

import (
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// MergeSort sorts buf stably, with nearly the fewest comparisons that any input can
// need. A task sorts at most block elements, which must not exceed [sortkit.MaxWords].
func MergeSort[E any](w *sched.Worker, buf sortkit.Buffer[E], block int, cmp func(a, b E) int) {
	switch n := len(buf.Items); {
	case sortkit.Cancelled(w):
	case n <= block:
		SortSmall(buf.Items, cmp)
	default:
		sortkit.Both(w,
			func(w *sched.Worker) { MergeSort(w, buf.Slice(0, n/2), block, cmp) },
			func(w *sched.Worker) { MergeSort(w, buf.Slice(n/2, n), block, cmp) })
		MergeAdjacent(w, buf, n/2, blocksPerMerge*block, Func[E](cmp))
	}
}

// SortedSample returns n elements of xs in order, unless it is cancelled.
func SortedSample[E any](w *sched.Worker, xs []E, n int, cmp func(a, b E) int) []E {
	sample := make([]E, n)
	sortkit.Sample(sample, xs)
	MergeSort(w, sortkit.NewBuffer(sample), sortkit.Batch, cmp)
	return sample
}

// SortSmall sorts at most [sortkit.MaxWords] elements stably. It sorts their indexes,
// so that large elements move only once.
func SortSmall[E any](xs []E, cmp func(a, b E) int) {
	scratch := sortkit.Borrow()
	defer scratch.Return()
	order := identity(scratch.Indexes[:len(xs)])
	SortIndexes(xs, order, scratch.Indexes[len(xs):], cmp)
	sortkit.Permute(scratch, xs, order)
}

// SortSmallInTasks is [SortSmall] in tasks of at most block elements. A [MergeSort] of
// the elements themselves takes 1.5 times as long if each is 1 KiB.
func SortSmallInTasks[E any](w *sched.Worker, xs []E, block int, cmp func(a, b E) int) {
	order := identity(make([]uint16, len(xs)))
	MergeSort(w, sortkit.NewBuffer(order), block, func(a, b uint16) int { return cmp(xs[a], xs[b]) })
	scratch := sortkit.Borrow()
	defer scratch.Return()
	sortkit.Permute(scratch, xs, order)
}

func identity(order []uint16) []uint16 {
	for i := range order {
		order[i] = uint16(i)
	}
	return order
}

// SortIndexes is a stable merge sort of indexes into xs. It needs half as many spare.
// Its insertion sort is for a comparator, which sortkit's cannot call. With that of
// package slices in its place, stable sorts of 300 elements take 1.15 to 1.4 times as long.
func SortIndexes[E any](xs []E, order, spare []uint16, cmp func(a, b E) int) {
	if len(order) <= InsertionMax {
		for i := 1; i < len(order); i++ {
			index, at := order[i], i
			for ; at > 0 && cmp(xs[index], xs[order[at-1]]) < 0; at-- {
				order[at] = order[at-1]
			}
			order[at] = index
		}
		return
	}
	mid := len(order) / 2
	SortIndexes(xs, order[:mid], spare, cmp)
	SortIndexes(xs, order[mid:], spare, cmp)
	if cmp(xs[order[mid]], xs[order[mid-1]]) >= 0 {
		return
	}
	left := spare[:copy(spare, order[:mid])]
	i, j := 0, mid
	for i < len(left) && j < len(order) {
		a, b := left[i], order[j]
		if cmp(xs[b], xs[a]) < 0 {
			order[i+j-mid] = b
			j++
		} else {
			order[i+j-mid] = a
			i++
		}
	}
	copy(order[i+j-mid:], left[i:])
}
