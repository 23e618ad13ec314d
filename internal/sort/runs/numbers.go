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
				spread(xs[:n+1], []E{xs[n]})
			}
			return
		case dir == rising && len(xs)-n <= len(xs)/StrayShare: // sifting first takes twice as long
			sort(nil, xs[n:])
			spread(xs, slices.Clone(xs[n:]))
			return
		case len(xs) < sampleMin:
			sort(w, xs)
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
		if runs := find(w, xs, order); len(runs) <= 2*mostRuns {
			(&merger[E]{
				xs,
				func(w *sched.Worker, lo, hi int) { sort(w, xs[lo:hi]) },
				func(w *sched.Worker, lo, mid, hi int) { mergeInPlace(w, xs[lo:hi], mid-lo) },
			}).sort(w, runs)
			return
		}
	}
	sort(w, xs)
}

// dominant reports whether one value fills most of a sample. It tries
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
	return common, copies >= commonNumbers
}

// guessOrder counts the runs in a sample, and gives its direction if it has one
// but for a few strays.
func guessOrder[E cmp.Ordered](sample [sortkit.NumberSample]E) (dir direction, runs int) {
	for rest := sample[:]; len(rest) > 0; runs++ {
		if runs > sortkit.NumberSample/StrayShare { // without this, 1,000 random numbers take 1.15 times as long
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
	pieces := sched.Blocks{N: half, Size: min(sortkit.Pieces(w, half).Size, Block)}
	pieces.Each(w, func(_, lo, hi int) {
		sortkit.Mirror(nil, xs[lo:n-lo], hi-lo)
		if !falls.Load() && (!ascends(xs[lo:hi]) || !ascends(xs[n-hi:n-lo])) {
			falls.Store(true)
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
