// Package piece cuts the passes of a sort into equal pieces for a job's
// workers. A nil worker stands for the caller alone.
package piece

import (
	"slices"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sortkit"
)

const (
	// minLen keeps the cost of a fork small beside the quickest pass.
	minLen = 1 << 12
	// perWorker lets the others make up for a worker that starts late.
	perWorker = 4
	// maxCount bounds the serial work of summing up the pieces' results.
	maxCount = 512
)

// Count returns how many pieces a pass over n items is worth: at least one.
func Count(w *sched.Worker, n int) int {
	if w == nil || w.Width() == 1 {
		return 1
	}
	return max(1, min(n/minLen, perWorker*w.Width(), maxCount))
}

// Bounds returns piece i of n items cut into count pieces.
func Bounds(n, count, i int) (lo, hi int) {
	each, longer := n/count, n%count
	return i*each + min(i, longer), (i+1)*each + min(i+1, longer)
}

// Each calls body for each of count pieces of n items, in parallel. It runs
// them all, cancelled or not, so a pass that moves items is never left halfway.
func Each(w *sched.Worker, n, count int, body func(i, lo, hi int)) {
	sortkit.Each(w, count, func(_ *sched.Worker, i int) {
		lo, hi := Bounds(n, count, i)
		body(i, lo, hi)
	})
}

// For calls body on ranges that cover n items, in parallel.
func For(w *sched.Worker, n int, body func(lo, hi int)) {
	Each(w, n, Count(w, n), func(_, lo, hi int) { body(lo, hi) })
}

// Copy copies all of from to the start of to, in parallel. They must not overlap.
func Copy[E any](w *sched.Worker, to, from []E) {
	if Count(w, len(from)) == 1 {
		copy(to, from)
		return
	}
	For(w, len(from), func(lo, hi int) { copy(to[lo:hi], from[lo:hi]) })
}

// Reverse reverses xs in parallel.
func Reverse[E any](w *sched.Worker, xs []E) {
	if w == nil {
		slices.Reverse(xs)
		return
	}
	For(w, len(xs)/2, func(lo, hi int) { Mirror(xs, lo, hi) })
}

// Mirror swaps the items lo…hi of xs with those as far from its end.
func Mirror[E any](xs []E, lo, hi int) {
	front, back := xs[lo:hi], xs[len(xs)-hi:len(xs)-lo]
	for i, j := 0, len(back)-1; i < len(front); i, j = i+1, j-1 {
		front[i], back[j] = back[j], front[i]
	}
}
