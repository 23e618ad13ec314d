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

// Pass calls body on ranges that cover n items, in parallel.
func Pass(w *sched.Worker, n int, body func(lo, hi int)) {
	Pieces(w, n).Each(w, func(_, lo, hi int) { body(lo, hi) })
}
