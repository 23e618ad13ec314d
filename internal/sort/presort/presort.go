// Package presort uses the order that an input already has. Input that is
// sorted or reversed, but for a few strays anywhere in it, takes linear time
// plus the time to sort the strays.
package presort

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

const (
	// shortLen is the length below which only a run with a short tail is looked for.
	shortLen = 512
	// tailShare bounds that tail: one item in this many.
	tailShare = 64
	// samples is how many places are looked at to guess the order of longer input.
	samples = 32
	// strayShare bounds the strays: one item in this many.
	strayShare = 6
	// block is a number of items that fits in the nearest cache.
	block = 1024
)

// Sort sorts xs, calling sort for whatever has no useful order. It allocates
// at most one copy of xs. w may be nil. If w's job is cancelled, xs is left a
// permutation of itself, provided that sort does the same.
func Sort[E cmp.Ordered](w *sched.Worker, xs []E, sort func(*sched.Worker, []E)) {
	if len(xs) < shortLen {
		switch sorted := SortedPrefix(xs); {
		case len(xs)-sorted <= 1+len(xs)/tailShare:
			insertTail(xs, sorted)
		case descends(xs):
			slices.Reverse(xs)
		default:
			sort(w, xs)
		}
		return
	}
	switch {
	case seemsOrdered(xs, 0, 1):
	case seemsOrdered(xs, len(xs)-1, -1):
		if reverse(w, xs) {
			return
		}
	default:
		sort(w, xs)
		return
	}
	if w == nil && ascends(xs) {
		return
	}
	if runs, ok := findRuns(w, xs); ok {
		mergeStrays(w, xs, runs, sort)
	} else {
		sort(w, xs)
	}
}

// reverse reverses xs and reports whether that sorted it. It checks each block
// while it is still in cache, which saves a pass over memory.
func reverse[E cmp.Ordered](w *sched.Worker, xs []E) (sorted bool) {
	n, half := len(xs), len(xs)/2
	var falls atomic.Bool
	pieces := sortkit.Pieces(w, half)
	sortkit.EachPiece(w, half, pieces, func(_, lo, hi int) {
		for at := lo; at < hi; at += block {
			end := min(at+block, hi)
			sortkit.Mirror(xs, at, end)
			from := max(lo, at-1)
			if !falls.Load() && (!ascends(xs[from:end]) || !ascends(xs[n-end:n-from])) {
				falls.Store(true)
			}
		}
	})
	sorted = !falls.Load() && ascends(xs[half-1:n-half+1])
	for i := 1; i < pieces && sorted; i++ {
		seam, _ := sortkit.Piece(half, pieces, i)
		sorted = !less(xs[seam], xs[seam-1]) && !less(xs[n-seam], xs[n-seam-1])
	}
	return sorted
}

// IsSorted reports whether xs is sorted.
func IsSorted[E cmp.Ordered](w *sched.Worker, xs []E) bool {
	if len(xs) == 0 {
		return true
	}
	var falls atomic.Bool
	sortkit.Pass(w, len(xs)-1, func(lo, hi int) {
		if !ascends(xs[lo : hi+1]) {
			falls.Store(true)
		}
	})
	return !falls.Load()
}

func ascends[E cmp.Ordered](xs []E) bool { return SortedPrefix(xs) == len(xs) }

// less is cmp.Less, with the test for NaN kept off the path of ordered items.
func less[E cmp.Ordered](a, b E) bool {
	return !(a >= b) && b == b //nolint:staticcheck // b differs from itself when it is NaN
}

// SortedPrefix returns the length of the sorted prefix of xs.
func SortedPrefix[E cmp.Ordered](xs []E) int {
	rest := xs
	for len(rest) > 4 && rest[0] <= rest[1] && rest[1] <= rest[2] && rest[2] <= rest[3] && rest[3] <= rest[4] {
		rest = rest[4:]
	}
	for i := len(xs) - len(rest) + 1; i < len(xs); i++ {
		if less(xs[i], xs[i-1]) {
			return i
		}
	}
	return len(xs)
}

// insertTail inserts the items after xs[:sorted] one by one.
func insertTail[E cmp.Ordered](xs []E, sorted int) {
	for ; sorted < len(xs); sorted++ {
		x := xs[sorted]
		xs[shiftLarger(xs[:sorted], xs[1:], x)] = x
	}
}

func descends[E cmp.Ordered](xs []E) bool {
	for i := 1; i < len(xs); i++ {
		if less(xs[i-1], xs[i]) {
			return false
		}
	}
	return true
}

// seemsOrdered reports whether xs, read from start in the given direction,
// rarely falls at a sample of places. It compares distant items, and also
// neighbours, since input may be ordered at one scale and not at the other.
func seemsOrdered[E cmp.Ordered](xs []E, start, direction int) bool {
	stride := direction * ((len(xs) - 1) / samples)
	falls, rises := 0, false
	for i := range samples {
		at := start + i*stride
		if less(xs[at+stride], xs[at]) || less(xs[at+direction], xs[at]) {
			if falls++; falls > samples/strayShare {
				return false
			}
		} else {
			rises = rises || less(xs[at], xs[at+stride])
		}
	}
	return rises || falls == 0
}
