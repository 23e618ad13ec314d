package forkjoin

import (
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
// floats has the same bits on every run and at every worker count. There are 256
// ranges, or about √n. If each call of leaf has a large fixed cost, ask for fewer
// and larger ones with [Grain].
func Reduce[R any](n int, leaf func(lo, hi int) R, combine func(R, R) R, opts ...Option) (result R) {
	runLoop(opts, func(w *sched.Worker) {
		if n <= 0 {
			result = leaf(0, 0)
			return
		}
		r := &reduction[R]{leaves: leavesOf(n, sched.Merged(opts).Grain), leaf: leaf, combine: combine}
		result = r.run(w)
	})
	return result
}

type reduction[R any] struct {
	leaves
	leaf    func(lo, hi int) R
	combine func(R, R) R
	loop    sched.Loop[forest[R]]
}

func (r *reduction[R]) run(w *sched.Worker) R {
	r.loop = sched.Loop[forest[R]]{N: r.count, NeverBlocks: true, NoSetUp: true, Body: r.grow, Merge: r.merge}
	f := r.loop.Run(w)
	result := f[len(f)-1].value
	for _, t := range slices.Backward(f[:len(f)-1]) {
		result = r.combine(t.value, result)
	}
	return result
}

// grow adds the leaves from first up to end to f.
func (r *reduction[R]) grow(_ *sched.Worker, f forest[R], first, end int) forest[R] {
	if f == nil {
		f = make(forest[R], 0, 8)
	}
	for i := first; i < end; {
		// Eight at a time where they align. One by one, a Reduce of 1,000 items takes 17% longer.
		t := subtree[R]{first: i, leaves: 1}
		if i%8 != 0 || end-i < 8 {
			t.value = r.leaf(r.start(i), r.start(i+1))
		} else {
			t.leaves, t.value = 8, r.eight(i)
		}
		f, i = f.add(t, r.combine), i+t.leaves
	}
	return f
}

func (r *reduction[R]) eight(first int) R {
	var at [9]int
	for i := range at {
		at[i] = r.start(first + i)
	}
	leaf, combine := r.leaf, r.combine
	return combine(
		combine(combine(leaf(at[0], at[1]), leaf(at[1], at[2])), combine(leaf(at[2], at[3]), leaf(at[3], at[4]))),
		combine(combine(leaf(at[4], at[5]), leaf(at[5], at[6])), combine(leaf(at[6], at[7]), leaf(at[7], at[8]))))
}

func (r *reduction[R]) merge(left, right forest[R]) forest[R] {
	if left == nil {
		return right
	}
	for _, t := range right {
		left = left.add(t, r.combine)
	}
	return left
}

// leaves is how Reduce cuts up n items.
type leaves struct {
	n, grain, count int
	shift           uint8 // scales count³ to 2⁶⁴
}

func leavesOf(n, grain int) leaves {
	// A power of two: enough to balance costly items on many cores, few enough to
	// cost cheap ones little.
	log := min(max(8, bits.Len(uint(isqrt(n)))), 20)
	if grain == 0 && n > 1<<log {
		return leaves{n: n, count: 1 << log, shift: uint8(64 - 3*log)}
	}
	grain = max(1, grain)
	return leaves{n: n, grain: grain, count: sched.Blocks{N: n, Size: grain}.Count()}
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
	share, _ := bits.Mul64(uint64(l.n-l.count), uint64(i)*uint64(i)*uint64(3*l.count-2*i)<<(l.shift%64))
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

func isqrt(n int) int { return int(math.Sqrt(float64(n))) }
