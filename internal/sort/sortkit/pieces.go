package sortkit

import (
	"slices"

	"github.com/magpie/magpie/internal/sched"
)

const (
	// minPiece keeps the cost of a fork small beside the quickest pass.
	minPiece = 1 << 12
	// piecesPerWorker lets the others make up for a worker that starts late.
	piecesPerWorker = 4
	// maxPieces bounds the serial work of summing up the pieces' results.
	maxPieces = 1024
	// maxPiece bounds the time in a copy or in assembly, where Go cannot preempt
	// and so every collection waits.
	maxPiece = 1 << 21
)

// Pieces returns how many pieces a pass over n items is worth: at least one.
func Pieces(w *sched.Worker, n int) int {
	least := n/maxPiece + 1
	if w == nil || w.Width() == 1 {
		return least
	}
	return max(least, min(n/minPiece, piecesPerWorker*w.Width(), maxPieces))
}

// Piece returns piece i of n items cut into count pieces.
func Piece(n, count, i int) (lo, hi int) {
	each, longer := n/count, n%count
	return i*each + min(i, longer), (i+1)*each + min(i+1, longer)
}

// EachPiece calls body for each of count pieces of n items, in parallel. It runs
// them all, cancelled or not, so a pass that moves items is never left halfway.
func EachPiece(w *sched.Worker, n, count int, body func(i, lo, hi int)) {
	Each(w, count, func(_ *sched.Worker, i int) {
		lo, hi := Piece(n, count, i)
		body(i, lo, hi)
	})
}

// Pass calls body on ranges that cover n items, in parallel.
func Pass(w *sched.Worker, n int, body func(lo, hi int)) {
	EachPiece(w, n, Pieces(w, n), func(_, lo, hi int) { body(lo, hi) })
}

// Copy copies all of from to the start of to, in parallel. They must not overlap.
func Copy[E any](w *sched.Worker, to, from []E) {
	if Pieces(w, len(from)) == 1 {
		copy(to, from)
		return
	}
	Pass(w, len(from), func(lo, hi int) { copy(to[lo:hi], from[lo:hi]) })
}

// Reverse reverses xs in parallel.
func Reverse[E any](w *sched.Worker, xs []E) {
	if w == nil {
		slices.Reverse(xs)
		return
	}
	Pass(w, len(xs)/2, func(lo, hi int) { Mirror(xs, lo, hi) })
}

// Mirror swaps the items lo…hi of xs with those as far from its end.
func Mirror[E any](xs []E, lo, hi int) {
	front, back := xs[lo:hi], xs[len(xs)-hi:len(xs)-lo]
	for i, j := 0, len(back)-1; i < len(front); i, j = i+1, j-1 {
		front[i], back[j] = back[j], front[i]
	}
}
