package runs

import (
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// MergeSort sorts the range lo…hi of buf.Items stably, with O(n log n)
// comparisons on any input. Sorts fall back on it when they make poor progress.
func MergeSort[E any](w *sched.Worker, buf *sortkit.Buffer[E], lo, hi int, cmp func(a, b E) int) {
	blocks := sched.Blocks{N: hi - lo, Size: sortkit.MaxWords}
	runs := make([]run, blocks.Count())
	for b := range runs {
		from, to := blocks.Bounds(b)
		runs[b] = run{lo + from, lo + to, unsorted}
	}
	bufferedMerger(buf, Func[E](cmp), func(w *sched.Worker, _ *sortkit.Buffer[E], lo, hi int) {
		if !sortkit.Cancelled(w) {
			SortSmall(buf.Items[lo:hi], cmp)
		}
	}).sort(w, runs)
}

// SortSmall sorts at most [sortkit.MaxWords] elements stably. It sorts their indexes,
// so that large elements move only once.
func SortSmall[E any](xs []E, cmp func(a, b E) int) {
	scratch := sortkit.Borrow()
	defer scratch.Return()
	order := identity(scratch.Indexes[:len(xs)])
	SortIndexes(xs, order, scratch.Indexes[len(xs):], cmp)
	sortkit.PermuteIn(scratch, xs, order)
}

// OrderInTasks returns the indexes of xs in stable sorted order, or in any order
// if the job is cancelled. A task sorts at most block of them.
func OrderInTasks[E any](w *sched.Worker, xs []E, block int, cmp func(a, b E) int) []uint16 {
	indexes := make([]uint16, 2*len(xs))
	order := identity(indexes[:len(xs)])
	sortIndexesInTasks(w, xs, order, indexes[len(xs):], block, cmp)
	return order
}

func sortIndexesInTasks[E any](w *sched.Worker, xs []E, order, spare []uint16, block int, cmp func(a, b E) int) {
	if sortkit.Cancelled(w) {
		return
	}
	if w == nil || len(order) <= block {
		SortIndexes(xs, order, spare, cmp)
		return
	}
	mid := len(order) / 2
	sched.Do(w,
		func(w *sched.Worker) { sortIndexesInTasks(w, xs, order[:mid], spare[:mid], block, cmp) },
		func(w *sched.Worker) { sortIndexesInTasks(w, xs, order[mid:], spare[mid:], block, cmp) })
	if !sortkit.Cancelled(w) {
		copy(spare, order)
		byElement := func(a, b uint16) int { return cmp(xs[a], xs[b]) }
		Merge(w, order, spare[:mid], spare[mid:], 4*block, Func[uint16](byElement))
	}
}

func identity(order []uint16) []uint16 {
	for i := range order {
		order[i] = uint16(i)
	}
	return order
}

// SortIndexes is a stable merge sort of indexes into xs. It needs half as many spare.
// Its insertion sort is for a comparator, which sortkit's cannot call; see [InsertionMax].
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
