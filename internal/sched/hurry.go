package sched

import (
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
)

// This file shortens the time that Go's scheduler takes to get a new helper onto
// another core. Nothing here bears on correctness.

var standby struct {
	_         cpu.CacheLinePad
	waiting   atomic.Int32 // goroutines in standBy
	dismissed atomic.Int32 // how many of them are asked to end
	_         cpu.CacheLinePad
}

// hurry lets another core take the helper just started. That sits in this
// processor's run-next slot, which others leave alone for a timer tick (about
// 55 µs on Linux); a newer goroutine moves it to the open queue.
func hurry() {
	if shim.Exploring {
		return
	}
	go func() {}()
	if standby.dismissed.Load() < standby.waiting.Load() {
		standby.dismissed.Add(1)
	}
}

// standBy keeps the thread of a helper whose job has ended awake for a moment,
// because jobs often come back to back and waking a thread takes tens of
// microseconds. It ends to make way for the next job's helper, rather than
// become it, so that no goroutine carries labels or a synctest bubble across jobs.
func standBy(spins int) {
	if shim.Exploring {
		return
	}
	standby.waiting.Add(1)
	defer standby.waiting.Add(-1)
	// A poll here is far cheaper than an attempt to steal.
	for range 2 * spins {
		if n := standby.dismissed.Load(); n > 0 && standby.dismissed.CompareAndSwap(n, n-1) {
			return
		}
	}
}
