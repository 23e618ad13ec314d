package sched

import (
	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
)

// This file shortens the time that Go's scheduler takes to get a new helper onto
// another core. Without hurry or standBy, loops of 10 to 200 µs take 40% to 85% longer.
// Nothing here bears on correctness.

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
	for wait := (patience{polls: spinPolls}); standby.holding.Load() && wait.lasts(); {
	}
}
