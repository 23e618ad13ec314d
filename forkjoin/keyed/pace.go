package keyed

import (
	"time"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

// whileQuick calls f on consecutive ranges of the rows from lo to hi, until they prove
// slow enough to be worth a parallel loop. It returns the first row that is left.
// all is the length of the whole input.
func whileQuick(w *sched.Worker, lo, hi, all int, f func(lo, hi int)) int {
	due := shim.Now() + firstCredit
	for size := 1; lo+size < hi && w.Width() > 1; size = min(16*size, max(batch, all/clockReads)) {
		f(lo, lo+size)
		lo += size
		now := shim.Now()
		if due = min(due+slowRow*time.Duration(size), now+mostCredit); now > due {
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
