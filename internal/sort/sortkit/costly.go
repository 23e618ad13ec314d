package sortkit

import (
	"time"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

// Costly reports whether so many calls of a user's function repay a job. probe
// must make TimedCalls of them. It is run again before the answer is yes, since
// an interrupt or a cold cache can make one run slow.
func Costly(calls int, probe func()) bool {
	for range 2 {
		start := shim.Now()
		probe()
		if each := (shim.Now() - start) / TimedCalls; each < costlyCall || each*time.Duration(calls) < costlyJob {
			return false
		}
	}
	return true
}

// A Starter runs a function as a job, for a sort that began without one.
type Starter func(func(*sched.Worker))

// EachKey calls compute on ranges that cover n items, in parallel if there is a
// worker or the keys are costly. It reports false if it was cancelled.
func EachKey(w *sched.Worker, start Starter, n int, compute func(lo, hi int)) (complete bool) {
	if w != nil {
		return shareKeys(w, 0, n, compute)
	}
	done := 0
	if n < TimedMin || !Costly(n, func() { compute(done, done+TimedCalls); done += TimedCalls }) {
		compute(done, n)
		return true
	}
	from, finished := done, false
	start(func(w *sched.Worker) { finished = shareKeys(w, from, n, compute) })
	return finished
}

func shareKeys(w *sched.Worker, from, to int, compute func(lo, hi int)) (complete bool) {
	sched.For(w, to-from, 0, func(w *sched.Worker, lo, hi int) {
		if w.Err() == nil {
			compute(from+lo, from+hi)
		}
	})
	return w.Err() == nil
}
