package runs

import (
	"cmp"
	"math"
	"slices"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// SortNumbers sorts xs, calling sort for whatever has no useful order. A sort of
// numbers is so quick that only two kinds of order pay: one run with a few strays
// anywhere in it, and up to mostRuns long runs. It allocates at most one copy of xs.
func SortNumbers[E cmp.Ordered](w *sched.Worker, xs []E, mostRuns int, sort func(*sched.Worker, []E)) {
	if len(xs) < 2 {
		return
	}
	var order Natural[E]
	if w == nil || len(xs) < sampleMin {
		switch n, dir := order.firstRun(xs); {
		case dir == falling && n == len(xs):
			slices.Reverse(xs)
			return
		case dir == rising && len(xs)-n <= 1+min(len(xs), sampleMin)/tailShare:
			for ; n < len(xs); n++ {
				x := xs[n]
				xs[shiftLarger(xs[:n], xs[1:], x)] = x
			}
			return
		case len(xs) < sampleMin:
			sort(w, xs)
			return
		case dir == rising && len(xs)-n <= len(xs)/StrayShare:
			mergeStrays(nil, xs, []run{{0, n, rising}}, sort) // sifting first takes twice as long
			return
		}
	}
	var sample [sortkit.NumberSample]E
	stride := (len(xs) - 2) / (sortkit.NumberSample/2 - 1)
	for i := range sortkit.NumberSample / 2 { // neighbours, since input may be ordered from afar and not from close by
		sample[2*i], sample[2*i+1] = xs[i*stride], xs[i*stride+1]
	}
	if common, ok := dominant(&sample); ok {
		sortAround(w, xs, common, order, func(others int) { sort(w, xs[:others]) })
		return
	}
	switch dir, sampled := guessOrder(sample); {
	case dir == falling && reverse(w, xs):
		return
	case dir != unsorted:
		if runs, ok := siftPieces(w, xs); ok {
			mergeStrays(w, xs, runs, sort)
			return
		}
	case sampled <= mostRuns:
		// A short piece of a run may be cut off where it enters a block.
		if runs := find(w, xs, 0, order); len(runs) <= 2*mostRuns {
			(&runMerger[E]{
				xs,
				func(w *sched.Worker, lo, hi int) { sort(w, xs[lo:hi]) },
				func(w *sched.Worker, lo, mid, hi int) { mergeInPlace(w, xs[lo:hi], mid-lo) },
			}).sort(w, runs)
			return
		}
	}
	sort(w, xs)
}

// mergeInPlace merges the sorted numbers xs[:mid] and xs[mid:]. It exchanges the end
// of the first with the start of the second, which leaves two smaller merges, until
// they fit on the stack. A merge through a copy is level at best, and takes 1.5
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
	// A cut at mid makes the two stretches equally long, so that a swap exchanges
	// them. Far from the middle it would gain too little, and they must be rotated.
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
	sortkit.Halves(w, 0, cut, len(xs), func(w *sched.Worker, lo, hi int) {
		if lo == 0 {
			mergeInPlace(w, xs[:hi], i)
		} else {
			mergeInPlace(w, xs[lo:], mid-i)
		}
	})
}

// mergeOnStack is kept out of line, or each level of the recursion would hold its copy.
//
//go:noinline
func mergeOnStack[E cmp.Ordered](xs []E, mid int) {
	var both [sortkit.InCache]E
	copy(both[:], xs)
	Natural[E]{}.merge(xs, both[:mid], both[mid:len(xs)])
}

// dominant reports whether one value fills three quarters of a sample. It tries
// only the likeliest of three items.
func dominant[E cmp.Ordered](sample *[sortkit.NumberSample]E) (common E, ok bool) {
	a, b, c := sample[sortkit.NumberSample/4], sample[sortkit.NumberSample/2], sample[sortkit.NumberSample*3/4]
	if common = a; a != b {
		common = c
	}
	copies := 0
	for _, x := range sample {
		copies += sortkit.One(x == common)
	}
	return common, copies >= sortkit.NumberSample*3/4
}

// guessOrder counts the runs in a sample, and gives its direction if it has one
// but for a few strays.
func guessOrder[E cmp.Ordered](sample [sortkit.NumberSample]E) (dir direction, runs int) {
	for rest := sample[:]; len(rest) > 0; runs++ {
		if runs > sortkit.NumberSample/StrayShare {
			return unsorted, math.MaxInt
		}
		n, _ := Natural[E]{}.firstRun(rest)
		rest = rest[n:]
	}
	forwards := sample
	slices.Reverse(sample[:])
	up, down := siftBlock(forwards[:], 0, 0), siftBlock(sample[:], 0, 0)
	switch {
	case max(up, down) < sortkit.NumberSample-2*sortkit.NumberSample/StrayShare:
		return unsorted, runs
	case down > up:
		return falling, runs
	}
	return rising, runs
}

// reverse reverses xs and reports whether that sorted it. It checks each block
// while it is still in cache, which saves a pass over memory: a separate check
// takes 1.2 times as long.
func reverse[E cmp.Ordered](w *sched.Worker, xs []E) (sorted bool) {
	n, half := len(xs), len(xs)/2
	var falls shim.Bool
	pieces := sortkit.Pieces(w, half)
	sortkit.EachBlock(w, pieces, func(_, lo, hi int) {
		for at := lo; at < hi; at += sortkit.InCache {
			end := min(at+sortkit.InCache, hi)
			sortkit.Mirror(nil, xs[at:n-at], end-at)
			from := max(lo, at-1)
			if !falls.Load() && (!ascends(xs[from:end]) || !ascends(xs[n-end:n-from])) {
				falls.Store(true)
			}
		}
	})
	sorted = !falls.Load() && ascends(xs[half-1:n-half+1])
	for i := 1; i < pieces.Count() && sorted; i++ {
		seam, _ := pieces.Bounds(i)
		sorted = !less(xs[seam], xs[seam-1]) && !less(xs[n-seam], xs[n-seam-1])
	}
	return sorted
}

func ascends[E cmp.Ordered](xs []E) bool { return SortedPrefix(xs) == len(xs) }
