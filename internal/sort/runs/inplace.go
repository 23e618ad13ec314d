package runs

import (
	"cmp"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// mergeInPlace merges the sorted numbers xs[:mid] and xs[mid:]. It exchanges the end
// of the first with the start of the second, which leaves two smaller merges, until
// they fit on the stack. [MergeAdjacent] would need a copy of xs, and takes 1.5
// times as long when the copy's pages are new.
func mergeInPlace[E cmp.Ordered](w *sched.Worker, xs []E, mid int) {
	var order Natural[E]
	if mid == 0 || mid == len(xs) || !less(xs[mid], xs[mid-1]) || sortkit.Cancelled(w) {
		return
	}
	if len(xs) <= sortkit.InCache {
		mergeOnStack(xs, mid)
		return
	}
	// A cut at mid makes that end and that start equally long, so that a swap exchanges
	// them. If mid is far from the middle, that gains too little, so they are rotated.
	cut := mid
	if min(mid, len(xs)-mid) < len(xs)/4 {
		cut = len(xs) / 2
	}
	i, j := split(xs[:mid], xs[mid:], cut, order)
	if end, start := xs[i:mid], xs[mid:mid+j]; cut == mid {
		sortkit.Pass(w, j, func(lo, hi int) { sortkit.Swap(end[lo:hi], start[lo:hi]) })
	} else {
		sortkit.Reverse(w, end)
		sortkit.Reverse(w, start)
		sortkit.Reverse(w, xs[i:mid+j])
	}
	sortkit.Both(w,
		func(w *sched.Worker) { mergeInPlace(w, xs[:cut], i) },
		func(w *sched.Worker) { mergeInPlace(w, xs[cut:], mid-i) })
}

// mergeOnStack is kept out of line, or each level of the recursion would hold its copy.
//
//go:noinline
func mergeOnStack[E cmp.Ordered](xs []E, mid int) {
	var both [sortkit.InCache]E
	copy(both[:], xs)
	Natural[E]{}.merge(xs, both[:mid], both[mid:len(xs)])
}
