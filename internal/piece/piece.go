// Package piece cuts the passes of a sort into equal pieces for a job's
// workers. A nil worker stands for the caller alone.
package piece

import (
	"slices"

	"github.com/magpie/magpie/internal/sched"
)

const (
	// minLen keeps the cost of a fork small beside the quickest pass.
	minLen = 1 << 14
	// perWorker lets the others make up for a worker that starts late.
	perWorker = 4
)

// Count returns how many pieces a pass over n items is worth: at least one.
func Count(w *sched.Worker, n int) int {
	if w == nil || w.Width() == 1 {
		return 1
	}
	return max(1, min(n/minLen, perWorker*w.Width()))
}

// Bounds returns piece i of n items cut into count pieces.
func Bounds(n, count, i int) (lo, hi int) {
	each, longer := n/count, n%count
	return i*each + min(i, longer), (i+1)*each + min(i+1, longer)
}

// Each calls body for each of count pieces of n items, in parallel. It runs
// them all, cancelled or not, so a pass that moves items is never left halfway.
func Each(w *sched.Worker, n, count int, body func(i, lo, hi int)) {
	some := func(_ *sched.Worker, first, end int) {
		for i := first; i < end; i++ {
			lo, hi := Bounds(n, count, i)
			body(i, lo, hi)
		}
	}
	if w == nil || count == 1 {
		some(w, 0, count)
		return
	}
	sched.For(w, count, 1, some)
}

// For calls body on ranges that cover n items, in parallel.
func For(w *sched.Worker, n int, body func(lo, hi int)) {
	Each(w, n, Count(w, n), func(_, lo, hi int) { body(lo, hi) })
}

// Reverse reverses xs in parallel.
func Reverse[E any](w *sched.Worker, xs []E) {
	if w == nil {
		slices.Reverse(xs)
		return
	}
	For(w, len(xs)/2, func(lo, hi int) {
		front, back := xs[lo:hi], xs[len(xs)-hi:len(xs)-lo]
		for i, j := 0, len(back)-1; i < len(front); i, j = i+1, j-1 {
			front[i], back[j] = back[j], front[i]
		}
	})
}

// Cancelled reports whether w's job should stop.
func Cancelled(w *sched.Worker) bool { return w != nil && w.Err() != nil }
