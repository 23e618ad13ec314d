package runs

import (
	"sort"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// interleave reports whether most elements lie in runs whose values mingle with
// their neighbours', so that merging would compare each of them more than once.
func interleave[E any](xs []E, runs []run, order Order[E]) bool {
	quartiles := func(r run) (low, high E) {
		if low, high = xs[r.lo+r.len()/4], xs[r.hi-1-r.len()/4]; r.dir == falling {
			return high, low
		}
		return low, high
	}
	mingled, a := 0, runs[0]
	for _, b := range runs[1:] {
		if b.dir == unsorted {
			continue
		}
		aLow, aHigh := quartiles(a)
		if bLow, bHigh := quartiles(b); order.less(aLow, bHigh) && order.less(bLow, aHigh) {
			mingled += min(a.len(), b.len())
		}
		a = b
	}
	return mingled > len(xs)/2
}

// weave sorts xs, whose sorted runs interleave, in one pass through a copy. Merging
// eight runs of pairs takes 2.4 times as long.
func weave[E any](w *sched.Worker, xs []E, runs []run, order Order[E], rest Method[E]) {
	pieces := make([][]E, len(runs))
	for i, r := range runs {
		pieces[i] = xs[r.lo:r.hi]
	}
	sorted := sortkit.Uncleared[E](len(xs))
	if sortParts(w, sorted, pieces, order, rest); !sortkit.Cancelled(w) {
		sortkit.Copy(w, xs, sorted)
	}
}

// sortParts fills dst from the sorted pieces. It cuts them all at the same values
// until a part fits in cache, and sorts that afresh.
func sortParts[E any](w *sched.Worker, dst []E, pieces [][]E, order Order[E], rest Method[E]) {
	if sortkit.Cancelled(w) {
		return
	}
	if len(dst) <= sortkit.MaxWords {
		filled := 0
		for _, piece := range pieces {
			filled += copy(dst[filled:], piece)
		}
		rest.Sort(nil, sortkit.NewBuffer(dst))
		return
	}
	longest := 0
	for i, piece := range pieces {
		if len(piece) > len(pieces[longest]) {
			longest = i
		}
	}
	// The pivot's equals in earlier pieces go before it, which keeps the sort stable.
	pivot, mid := pieces[longest][len(pieces[longest])/2], 0
	before, after := make([][]E, len(pieces)), make([][]E, len(pieces))
	for i, piece := range pieces {
		cut := len(piece) / 2
		if i < longest {
			cut = sort.Search(len(piece), func(j int) bool { return order.less(pivot, piece[j]) })
		} else if i > longest {
			cut = sort.Search(len(piece), func(j int) bool { return !order.less(piece[j], pivot) })
		}
		before[i], after[i], mid = piece[:cut], piece[cut:], mid+cut
	}
	sched.Do(w,
		func(w *sched.Worker) { sortParts(w, dst[:mid], before, order, rest) },
		func(w *sched.Worker) { sortParts(w, dst[mid:], after, order, rest) })
}
