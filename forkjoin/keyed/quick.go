package keyed

import (
	"time"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

// whileQuick calls f on consecutive ranges of the rows from lo to hi, on this worker alone,
// until one range is slow. It returns the first row that is left, for [inParallel]. The
// scheduler's loops cannot decide that, since they share out even the quickest rows, and a
// table has one writer. all is the length of the whole input.
func whileQuick(w *sched.Worker, lo, hi, all int, f func(lo, hi int)) int {
	start := shim.Now()
	for size := 1; lo+size < hi && w.Width() > 1; size = min(rangeGrowth*size, max(chunk, all/clockReads)) {
		f(lo, lo+size)
		lo += size
		due := start + slowRow*time.Duration(size) + allowedDelay
		if start = shim.Now(); start > due {
			return lo
		}
	}
	if lo < hi {
		f(lo, hi)
	}
	return hi
}

// inParallel calls f on ranges that cover the rows from lo to hi.
func inParallel(w *sched.Worker, lo, hi int, f func(lo, hi int)) {
	if lo < hi {
		sched.For(w, hi-lo, 0, func(_ *sched.Worker, from, to int) { f(lo+from, lo+to) })
	}
}
