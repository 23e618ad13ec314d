package sortkit

import "github.com/magpie/magpie/internal/sched"

// Pieces cuts n items into as many blocks as a quick pass over them is worth.
func Pieces(w *sched.Worker, n int) sched.Blocks {
	count := n/maxPiece + 1
	if w != nil && w.Width() > 1 {
		count = max(count, min(n/MinBlock, piecesPerWorker*w.Width()))
	}
	return sched.Blocks{N: n, Size: max(0, n-1)/count + 1}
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
