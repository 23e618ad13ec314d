package sortkit

import (
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
)

// Partition moves some items to the front of xs, in place and in no particular
// order, and returns their number. It calls serial to do that within each block,
// and then swaps the items that lie on the wrong side of the boundary.
func Partition[E any](w *sched.Worker, xs []E, blocks sched.Blocks, serial func(w *sched.Worker, block []E) (front int)) int {
	if w == nil || blocks.Count() == 1 {
		return serial(w, xs)
	}
	fronts := make([]int, blocks.Count())
	Each(w, len(fronts), func(w *sched.Worker, b int) {
		lo, hi := blocks.Bounds(b)
		fronts[b] = serial(w, xs[lo:hi])
	})
	boundary := 0
	for _, n := range fronts {
		boundary += n
	}
	// Pair off the ranges that lie on the wrong side, in swaps of at most a block.
	type swap struct{ early, late, n int }
	swaps := make([]swap, 0, 2*len(fronts))
	next, late, lateEnd := boundary/blocks.Size, 0, 0
	for b, n := range fronts {
		lo, hi := blocks.Bounds(b)
		for early, end := lo+n, min(hi, boundary); early < end; {
			for ; late >= lateEnd; next++ {
				start, _ := blocks.Bounds(next)
				late, lateEnd = max(start, boundary), start+fronts[next]
			}
			n := min(end-early, lateEnd-late)
			swaps = append(swaps, swap{early, late, n})
			early, late = early+n, late+n
		}
	}
	Each(w, len(swaps), func(_ *sched.Worker, i int) { Swap(xs[swaps[i].early:][:swaps[i].n], xs[swaps[i].late:]) })
	return boundary
}

// Share returns the longest part of a quicksort of xs that one worker should
// partition alone. Sharing a partition costs an extra half pass, so it is kept for
// parts that are about as long as a worker's share or longer.
func Share[E any](w *sched.Worker, xs []E) int {
	if w == nil {
		return len(xs)
	}
	return min(int(aloneShare*float64(len(xs)/max(1, w.Width()-1))), passBytes/max(1, int(unsafe.Sizeof(xs[0]))))
}

// One returns 1 for true and 0 for false, with no branch. It is generic because
// the loops that call it may be compiled in the user's package, where a plain
// function of this one is not inlined.
func One[B bool](b B) int {
	if b {
		return 1
	}
	return 0
}
