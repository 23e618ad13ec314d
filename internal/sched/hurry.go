package sched

import (
	"time"

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
)

// This file shortens the time that Go's scheduler takes to get a new helper onto
// another core. Nothing here bears on correctness.

var standby struct {
	_       cpu.CacheLinePad
	holding shim.Bool // goroutines in standBy should stay
	_       cpu.CacheLinePad
}

// hurry lets another core take the helper just started. That sits in this
// processor's run-next slot, which others leave alone for a timer tick (about
// 55 µs on Linux); a newer goroutine moves it to the open queue.
func hurry() {
	if shim.Exploring {
		return
	}
	shim.Go(func() {})
	if standby.holding.Load() {
		standby.holding.Store(false)
	}
}

// standBy keeps the thread of a helper whose job has ended awake for a moment,
// because jobs often come back to back and waking a thread takes tens of
// microseconds. It ends to make way for the next job's helper, rather than
// become it, so that no goroutine carries labels or a synctest bubble across jobs.
func standBy() {
	if !standby.holding.Load() {
		standby.holding.Store(true)
	}
	for wait := (patience{polls: spinPolls, yields: true}); standby.holding.Load() && wait.lasts(); {
	}
}

// A forecast is what the first worker of a job knows of how long that will take.
// After a job too short for a helper, it hurries the next job's first helper only
// once that job has proved longer.
type forecast struct {
	lastWasShort bool
	timed        bool          // this job has wanted a helper
	since        time.Duration // when it first did
	owesHurry    bool          // it has started one, and not hurried it
	quick        bool          // it has spent a credit on quick forks
}

// worthAHelper is longer for quick forks, since each steal costs both sides a new credit.
func (l *forecast) worthAHelper() time.Duration {
	if l.quick {
		return worthAThief
	}
	return worthAHelper
}

// startHelper starts a helper for work that w has published in j.
func (w *Worker) startHelper(j *job) {
	l := &w.forecast
	first := w == j.root && !l.timed
	if first {
		l.timed, l.since = true, shim.Now()
		if w.watch.coresAreBusy(j, l.since) {
			j.mu.Lock()
			defer j.mu.Unlock()
			j.keepAsking()
			return
		}
	}
	if !j.recruit() {
		return
	}
	if first && w.watch.job == nil {
		w.watch = watch{j, l.since}
	}
	if l.owesHurry = first && l.lastWasShort; !l.owesHurry {
		hurry()
	}
}

// A watch follows the first helper of one of a worker's earlier jobs. While that
// still waits for a core, more would only pile up behind it, so new jobs start
// none until their timers say so.
type watch struct {
	job   *job
	since time.Duration
}

func (h *watch) coresAreBusy(j *job, now time.Duration) bool {
	if h.job == nil || now >= h.since && now-h.since < firstWait {
		return false
	}
	// A time far off is that of another clock, inside or outside a synctest bubble.
	if now < h.since || now-h.since > time.Second || h.job.helped.Load() {
		*h = watch{}
	}
	return h.job != nil && j.width > 1 && j.polls > 0
}

// expectWorkUntil tells w that its job will last until then at least.
func (w *Worker) expectWorkUntil(end time.Duration) {
	if l := &w.forecast; l.owesHurry && end-l.since > l.worthAHelper() {
		l.owesHurry = false
		hurry()
	}
}

// isYoungFor reports whether o is a loop that may well end before one more thief has joined it.
func (o *offer) isYoungFor(w *Worker) bool {
	if o.since == 0 {
		return false
	}
	now := shim.Now()
	if now == w.began { // the clock stands still, as in a synctest bubble, so o would never age
		return false
	}
	age := now - o.since
	if useful := o.useful.Load(); age >= youngLoop && age < 2*workPerHelper && useful != 0 {
		return o.members.Load() >= useful
	}
	return age > 0 && age < youngLoop
}

// updateForecast is called as w's job ends.
func (w *Worker) updateForecast() {
	l := &w.forecast
	if l.timed {
		l.lastWasShort = shim.Now()-l.since < l.worthAHelper()
	}
	*l = forecast{lastWasShort: l.lastWasShort}
}
