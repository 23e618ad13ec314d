package sched

import (
	"time"

	"github.com/magpie/magpie/internal/sched/shim"
)

// A forecast decides how soon a job gets its first helper, from the jobs that its first
// worker ran before. A short job never earns back what a helper costs. So after several
// in a row, the helper is put off until the job has proved longer.
//
// The worker cannot notice that from inside a long task, so the helper must also come
// unasked. Either it is started but not hurried, or a timer starts it. A timer costs
// less, but may be a millisecond late.
type forecast struct {
	shortJobs int         // in a row
	savings   int         // short jobs so far, less what late timers have cost
	timer     *shim.Timer // calls tick on the worker's reusable job
	earlier   earlierHelper

	// The rest is of the current job.
	helper     firstHelper
	since      time.Duration // when it first published work
	quickForks bool          // it has spent a credit on quick forks
}

// A firstHelper is what has been done about a job's first helper.
type firstHelper uint8

const (
	notNeeded firstHelper = iota // the job has published nothing
	called                       // it was asked for at once
	unhurried                    // it was started, but waits behind the worker
	onTimer                      // the forecast's timer will start it
)

// startHelper starts a helper for work that w has published in j.
func (w *Worker) startHelper(j *job) {
	f := &w.forecast
	if w != j.root || f.helper != notNeeded {
		j.recruitQuickly(1, 0)
		return
	}
	f.helper, f.since = called, shim.Now()
	putOff := f.shortJobs == shortInARow
	switch {
	// The timer outlasts the job, so it must stay out of synctest bubbles.
	case putOff && f.savings == trustedSavings && j.width > 1 && clockMovedSince(f.since):
		if f.helper = onTimer; f.timer == nil {
			f.timer = shim.AfterFunc(firstWait, j.tick)
		} else {
			f.timer.Reset(firstWait)
		}
	case f.earlier.coresAreBusy(j, f.since):
		j.mu.Lock()
		defer j.mu.Unlock()
		j.keepAsking()
	case j.recruit(1, 0):
		if f.earlier.job == nil {
			f.earlier = earlierHelper{j, f.since}
		}
		if putOff {
			f.helper = unhurried
		} else {
			hurry()
		}
	}
}

// worthAHelper returns how long the job must last to gain from a helper. That is
// longer for quick forks, since each steal costs both sides a new credit.
func (f *forecast) worthAHelper() time.Duration {
	if f.quickForks {
		return 2 * shortJob
	}
	return shortJob
}

// expectWorkUntil tells w that its job will last until then at least. If that is long
// enough, it calls a helper that was put off.
func (w *Worker) expectWorkUntil(end time.Duration) {
	f := &w.forecast
	if f.helper != unhurried && f.helper != onTimer || end-f.since <= f.worthAHelper() {
		return
	}
	if f.helper == onTimer {
		w.stopTimer()
		w.job.recruitQuickly(1, 0)
	} else {
		hurry()
	}
	f.helper, f.shortJobs = called, 0
}

func (w *Worker) stopTimer() {
	if f, j := &w.forecast, w.job; !f.timer.Stop() {
		f.savings -= lateTimerCost
		j.mu.Lock()
		defer j.mu.Unlock()
		j.shared = true
	}
}

// updateForecast is called as w's job ends.
func (w *Worker) updateForecast() {
	f := &w.forecast
	if f.helper == onTimer {
		w.stopTimer()
	}
	switch {
	case f.helper == notNeeded:
	case shim.Now()-f.since < 2*f.worthAHelper(): // a helper can double the time of a job that is not worth it
		f.shortJobs, f.savings = min(f.shortJobs+1, shortInARow), min(f.savings+1, trustedSavings)
	default:
		f.shortJobs = 0
	}
	f.helper, f.quickForks = notNeeded, false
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
