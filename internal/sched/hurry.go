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
	for wait := (patience{polls: spinPolls, yielded: true}); standby.holding.Load() && wait.lasts(); {
	}
}

// A jobLength is what the first worker of a job knows of how long that will take.
// After a job too short for a helper, it hurries the next job's first helper only
// once that job has proved longer.
type jobLength struct {
	lastWasShort bool
	timed        bool          // this job has started a helper,
	since        time.Duration // at this time,
	owesHurry    bool          // and has not hurried it
}

// hurryHelper follows the start of a helper for j.
func (w *Worker) hurryHelper(j *job) {
	if l := &w.length; w == j.root && !l.timed {
		l.timed, l.since, l.owesHurry = true, shim.Now(), l.lastWasShort
		if l.owesHurry {
			return
		}
	}
	hurry()
}

// expectWorkUntil tells w that its job will last until then at least.
func (w *Worker) expectWorkUntil(end time.Duration) {
	if l := &w.length; l.owesHurry && end-l.since > worthAHelper {
		l.owesHurry = false
		hurry()
	}
}

// noteLength is called as w's job ends.
func (w *Worker) noteLength() {
	if l := &w.length; l.timed {
		*l = jobLength{lastWasShort: shim.Now()-l.since < worthAHelper}
	}
}
