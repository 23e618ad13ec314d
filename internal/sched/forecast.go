package sched

import (
	"time"

	"github.com/magpie/magpie/internal/sched/shim"
)

// A forecast decides how soon a job gets its first helper, from the jobs that its first
// worker ran before. A short job never earns back what a helper costs. So after a run of
// them, the helper is put off until the job has proved longer.
//
// The worker cannot notice that from inside a long task, so the helper must also come
// unasked. Either it is started but not hurried, or a timer starts it. A timer costs
// less, but may be a millisecond late.
type forecast struct {
	shortJobs int         // in a row
	savings   int         // short jobs so far, less what late timers have cost
	timer     *shim.Timer // calls tick on the worker's spare job
	earlier   earlierHelper

	// The rest is of the current job.
	published  bool
	since      time.Duration // when it first published
	quickForks bool          // it has spent a credit on quick forks
	putOff     bool
	timerSet   bool
}

// startHelper starts a helper for work that w has published in j.
func (w *Worker) startHelper(j *job) {
	f := &w.forecast
	if w != j.root || f.published {
		j.recruitQuickly(0, 1, 0)
		return
	}
	f.published, f.since = true, shim.Now()
	putOff := f.shortJobs == shortRun
	switch {
	// The timer must stay out of synctest bubbles, where the clock stands still.
	case putOff && f.savings == trustedSavings && j.width > 1 && clockMovedSince(f.since):
		if f.putOff, f.timerSet = true, true; f.timer == nil {
			f.timer = shim.AfterFunc(firstWait, j.tick)
		} else {
			f.timer.Reset(firstWait)
		}
	case f.earlier.coresAreBusy(j, f.since):
		j.mu.Lock()
		defer j.mu.Unlock()
		j.keepAsking()
	case j.recruit():
		if f.earlier.job == nil {
			f.earlier = earlierHelper{j, f.since}
		}
		if f.putOff = putOff; !putOff {
			hurry()
		}
	}
}

// worthAHelper is longer for quick forks, since each steal costs both sides a new credit.
func (f *forecast) worthAHelper() time.Duration {
	if f.quickForks {
		return 2 * shortJob
	}
	return shortJob
}

// expectWorkUntil tells w that its job will last until then at least.
func (w *Worker) expectWorkUntil(end time.Duration) {
	f := &w.forecast
	if !f.putOff || end-f.since <= f.worthAHelper() {
		return
	}
	if f.putOff, f.shortJobs = false, 0; f.timerSet {
		w.stopTimer()
		w.job.recruitQuickly(0, 1, 0)
	} else {
		hurry()
	}
}

func (w *Worker) stopTimer() {
	f, j := &w.forecast, w.job
	if f.timerSet = false; !f.timer.Stop() {
		f.savings -= lateTimerCost
		j.mu.Lock()
		defer j.mu.Unlock()
		j.shared = true
	}
}

// updateForecast is called as w's job ends.
func (w *Worker) updateForecast() {
	f := &w.forecast
	if f.timerSet {
		w.stopTimer()
	}
	// A helper can double the time of a job that is not worth it.
	if f.published && shim.Now()-f.since < 2*f.worthAHelper() {
		f.shortJobs, f.savings = min(f.shortJobs+1, shortRun), min(f.savings+1, trustedSavings)
	} else if f.published {
		f.shortJobs = 0
	}
	f.published, f.quickForks, f.putOff = false, false, false
}

// An earlierHelper is the first helper of one of a worker's earlier jobs. While it still
// waits for a core, more would only pile up behind it, so new jobs start none until their
// timers say so. Without that, short loops on a busy machine take 18% longer.
type earlierHelper struct {
	job   *job
	since time.Duration
}

func (h *earlierHelper) coresAreBusy(j *job, now time.Duration) bool {
	if h.job == nil || now >= h.since && now-h.since < firstWait {
		return false
	}
	// A time far off is that of another clock, inside or outside a synctest bubble.
	if now < h.since || now-h.since > time.Second || h.job.helped.Load() {
		*h = earlierHelper{}
	}
	return h.job != nil && j.width > 1 && j.polls > 0
}

// clockMovedSince reports whether the clock shows that time has passed since t. It does not
// in a synctest bubble, where the clock stands still, nor on a system whose clock is coarse.
func clockMovedSince(t time.Duration) bool { return shim.Now() != t }
