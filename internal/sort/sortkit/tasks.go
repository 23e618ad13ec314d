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

// Both calls first and second, as [Each] does.
func Both(w *sched.Worker, first, second func(*sched.Worker)) {
	if w == nil {
		first(nil)
		second(nil)
		return
	}
	sched.Do(w, first, second)
}

// Cancelled reports whether w's job should stop.
func Cancelled(w *sched.Worker) bool { return w != nil && w.Err() != nil }
