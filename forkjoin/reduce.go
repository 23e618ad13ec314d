package forkjoin

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/magpie/magpie/internal/sched"
)

// Reduce cuts 0 to n into ranges, calls leaf on each, and combines neighbouring
// results, left before right. combine must be associative but need not commute.
// If n is not positive, Reduce returns leaf(0, 0).
//
// The ranges and the order of combining depend only on n and [Grain], so a sum of
// floats has the same bits on every run and at every worker count.
func Reduce[R any](n int, leaf func(lo, hi int) R, combine func(R, R) R, opts ...Option) (result R) {
	runLoop(opts, func(w *sched.Worker) {
		if n <= 0 {
			result = leaf(0, 0)
			return
		}
		leaves := leavesOf(n, merged(opts).grain)
		l := sched.Loop[forest[R]]{N: leaves.count, Unit: n / leaves.count, NeverBlocks: true}
		l.Chunk = func(_ *sched.Worker, f forest[R], first, end int) forest[R] {
			if f == nil {
				f = make(forest[R], 0, 8)
			}
			for i, lo := first, leaves.start(first); i < end; i++ {
				hi := leaves.start(i + 1)
				f, lo = f.add(subtree[R]{i, 1, leaf(lo, hi)}, combine), hi
			}
			return f
		}
		l.Merge = func(left, right forest[R]) forest[R] {
			if left == nil {
				return right
			}
			for _, t := range right {
				left = left.add(t, combine)
			}
			return left
		}
		f := l.Run(w)
		result = f[len(f)-1].value
		for _, t := range slices.Backward(f[:len(f)-1]) {
			result = combine(t.value, result)
		}
	})
	return result
}

// leaves is how Reduce cuts up n items.
type leaves struct{ n, grain, count int }

func leavesOf(n, grain int) *leaves {
	if grain == 0 && n <= 64 {
		grain = 1
	}
	if grain > 0 {
		return &leaves{n, grain, blocks{n, grain}.count()}
	}
	// A power of two: enough to balance costly items, few enough to cost cheap ones little.
	return &leaves{n, 0, 1 << min(max(6, bits.Len(uint(isqrt(n)))), 20)}
}

// start returns the first item of leaf i. A fixed tree cannot adapt to the cost
// of items, which most often piles up at one end of a loop, so by default the
// leaves follow the curve 3t² − 2t³ and are smallest at both ends.
func (l *leaves) start(i int) int {
	if i == l.count {
		return l.n
	}
	if l.grain > 0 {
		return i * l.grain
	}
	t, whole := uint64(i), uint64(l.count)
	fraction := t * t * (3*whole - 2*t) << (64 - 3*bits.TrailingZeros64(whole))
	share, _ := bits.Mul64(uint64(l.n-l.count), fraction)
	return i + int(share)
}

// A forest is a run of Reduce's leaves, combined as far as it can be. Only two
// halves of an aligned power of two of leaves are ever combined, so the result
// does not depend on where the runs were cut.
type forest[R any] []subtree[R]

type subtree[R any] struct {
	first, leaves int
	value         R
}

func (f forest[R]) add(t subtree[R], combine func(R, R) R) forest[R] {
	for len(f) > 0 && t.first&t.leaves != 0 && f[len(f)-1].leaves == t.leaves {
		left := &f[len(f)-1]
		t = subtree[R]{left.first, 2 * t.leaves, combine(left.value, t.value)}
		*left = subtree[R]{}
		f = f[:len(f)-1]
	}
	return append(f, t)
}

// Scan replaces each element by the combination of all up to and including it.
// combine must be associative, and is called about twice an element. As with
// [Reduce], the order of combining depends only on the length and [Grain].
func Scan[S ~[]E, E any](xs S, combine func(E, E) E, opts ...Option) {
	parts := blocks{len(xs), cmp.Or(merged(opts).grain, max(2, isqrt(len(xs))))}
	runLoop(opts, func(w *sched.Worker) {
		parts.each(w, func(_, lo, hi int) { scanSerially(xs[lo:hi], combine) })
		// Finish the last element of each block, and then the rest from those.
		for b := 1; b < parts.count(); b++ {
			lo, hi := parts.bounds(b)
			xs[hi-1] = combine(xs[lo-1], xs[hi-1])
		}
		parts.each(w, func(b, lo, hi int) {
			if b > 0 {
				prepend(xs[lo-1], xs[lo:hi-1], combine)
			}
		})
	})
}

func scanSerially[E any](xs []E, combine func(E, E) E) {
	sum := xs[0]
	for i := 1; i < len(xs); i++ {
		sum = combine(sum, xs[i])
		xs[i] = sum
	}
}

func prepend[E any](before E, xs []E, combine func(E, E) E) {
	for i := range xs {
		xs[i] = combine(before, xs[i])
	}
}

func isqrt(n int) int { return int(math.Sqrt(float64(n))) }
