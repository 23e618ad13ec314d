// Package sortkit holds the parts that the string and comparator sorts share:
// a scratch copy of the input, a stable parallel distribution into buckets, and
// a sort for small ranges of integers or strings.
//
// A nil *sched.Worker stands for serial work outside any job.
package sortkit

import "github.com/magpie/magpie/internal/sched"

// Each calls body for 0 ≤ i < n, in parallel if there is a worker. It makes
// every call even when the job is cancelled.
func Each(w *sched.Worker, n int, body func(w *sched.Worker, i int)) {
	if w == nil || n == 1 {
		for i := range n {
			body(w, i)
		}
		return
	}
	sched.For(w, n, 1, func(w *sched.Worker, lo, hi int) {
		for i := lo; i < hi; i++ {
			body(w, i)
		}
	})
}

// Blocks cuts 0…n into blocks of at most size, and calls body as Each does.
func Blocks(w *sched.Worker, n, size int, body func(lo, hi int)) {
	Each(w, (n+size-1)/size, func(_ *sched.Worker, i int) {
		body(i*size, min(n, (i+1)*size))
	})
}

// Cancelled reports whether w's job should stop.
func Cancelled(w *sched.Worker) bool { return w != nil && w.Err() != nil }
