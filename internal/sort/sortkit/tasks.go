// Package sortkit holds the parts that the sorts share: parallel passes over
// blocks, scratch memory, a partition in place, a stable distribution into buckets,
// and a radix sort for short ranges of integers.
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

// Halves calls body for lo…mid and for mid…hi, as [Each] does.
func Halves(w *sched.Worker, lo, mid, hi int, body func(w *sched.Worker, lo, hi int)) {
	if w == nil {
		body(nil, lo, mid)
		body(nil, mid, hi)
		return
	}
	sched.Do(w, func(w *sched.Worker) { body(w, lo, mid) }, func(w *sched.Worker) { body(w, mid, hi) })
}

// Cancelled reports whether w's job should stop.
func Cancelled(w *sched.Worker) bool { return w != nil && w.Err() != nil }
