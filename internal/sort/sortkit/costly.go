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

// A Starter runs a function as a job. A sort by keys calls it only if a job pays.
type Starter func(func(*sched.Worker))

// EachKey calls compute on ranges that cover a short slice of n items, in a job if
// the keys are costly. It reports false if that was cancelled.
func EachKey(start Starter, n int, compute func(lo, hi int)) (complete bool) {
	done := 0
	if n < TimedMin || !Costly(n, func() { compute(done, done+TimedCalls); done += TimedCalls }) {
		compute(done, n)
		return true
	}
	from, finished := done, false
	start(func(w *sched.Worker) { finished = ShareKeys(w, n-from, func(lo, hi int) { compute(from+lo, from+hi) }) })
	return finished
}

// ShareKeys calls compute on ranges that cover n items, in parallel. The costlier the
// keys, the shorter the ranges. It reports false if it was cancelled.
func ShareKeys(w *sched.Worker, n int, compute func(lo, hi int)) (complete bool) {
	sched.For(w, n, 0, func(w *sched.Worker, lo, hi int) {
		if w.Err() == nil {
			compute(lo, hi)
		}
	})
	return w.Err() == nil
}
