package sortkit

import (
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
)

// Pieces cuts n items into as many blocks as a quick pass over them is worth.
func Pieces(w *sched.Worker, n int) sched.Blocks {
	count := n/maxPiece + 1
	if w != nil && w.Width() > 1 {
		count = max(count, min(n/MinBlock, piecesPerWorker*w.Width()))
	}
	return sched.Blocks{N: n, Size: max(0, n-1)/count + 1}
}

// Share returns the longest part of a quicksort of xs that one worker should
// partition alone. Sharing a partition costs an extra half pass, so it is kept for
// parts over a worker's share; well over, with few workers.
func Share[E any](w *sched.Worker, xs []E) int {
	return min(len(xs)/max(1, w.Width()-1)/4*3, passBytes/int(unsafe.Sizeof(xs[0])))
}

// EachBlock calls body for every block, as [Each] does. So a pass that moves
// items is never left halfway.
func EachBlock(w *sched.Worker, blocks sched.Blocks, body func(b, lo, hi int)) {
	Each(w, blocks.Count(), func(_ *sched.Worker, b int) {
		lo, hi := blocks.Bounds(b)
		body(b, lo, hi)
	})
}

// Pass calls body on ranges that cover n items, in parallel.
func Pass(w *sched.Worker, n int, body func(lo, hi int)) {
	EachBlock(w, Pieces(w, n), func(_, lo, hi int) { body(lo, hi) })
}

// Copy copies all of from to the start of to, in parallel. They must not overlap.
func Copy[E any](w *sched.Worker, to, from []E) {
	if Pieces(w, len(from)).Count() <= 1 {
		copy(to, from)
		return
	}
	Pass(w, len(from), func(lo, hi int) { copy(to[lo:hi], from[lo:hi]) })
}

// Reverse reverses xs in parallel.
func Reverse[E any](w *sched.Worker, xs []E) { Mirror(w, xs, len(xs)/2) }

// Mirror swaps the first n items of xs with those as far from its end, in parallel.
func Mirror[E any](w *sched.Worker, xs []E, n int) {
	if w == nil || n <= MinBlock {
		front, back := xs[:n], xs[len(xs)-n:]
		for i, j := 0, n-1; i < len(front); i, j = i+1, j-1 {
			front[i], back[j] = back[j], front[i]
		}
		return
	}
	EachBlock(w, sched.Blocks{N: n, Size: min(Pieces(w, n).Size, MaxBlock)}, func(_, lo, hi int) { Mirror(nil, xs[lo:len(xs)-lo], hi-lo) })
}
