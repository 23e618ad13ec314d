package sched

import (
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sched/trace"
)

// A latch's states.
const (
	shut    = iota
	watched // shut, and its waiter is asleep
	opened
)

// A latch lets one worker wait for an event that another worker causes once.
type latch struct {
	state   shim.Uint32
	sleeper *Worker // written before the state becomes watched
}

func (l *latch) isOpen() bool { return l.state.Load() == opened }

func (l *latch) reset() { l.state.Store(shut) }

// open opens l. A sleeper becomes w's heir and is woken with w's own seat, so it
// never needs a free slot. w must therefore sleep or end before it runs a task.
func (w *Worker) open(l *latch) {
	if l.state.Swap(opened) == watched {
		w.heir = l.sleeper
	}
}

// lookAroundEvery is how often, in spins, a waiter checks whether its seat would
// be of more use to a helper, which may take work that the waiter may not.
const lookAroundEvery = 128

// await returns once l is open. It calls help, which reports whether it found
// something to do, for as long as that pays, and then sleeps.
func (w *Worker) await(l *latch, help func() bool) {
	j := w.job
	w.record(trace.Stealing)
	for idle := 0; idle < j.spins && w.heir == nil && !l.isOpen(); {
		if help() {
			idle = 0
			continue
		}
		w.failedSteals++
		if idle++; idle%lookAroundEvery == 0 && j.searching.Load() == 0 && j.waiting(1) > 0 {
			break
		}
	}
	w.sleep(l)
	w.record(trace.Working)
}

// sleep gives up w's seat until l is open.
func (w *Worker) sleep(l *latch) {
	// A worker with an heir has just finished a part of what it waits for, and
	// the rest waits on the heir, so its latch is still shut.
	if l.isOpen() {
		return
	}
	j := w.job
	j.mu.Lock()
	defer j.mu.Unlock()
	l.sleeper = w
	if !l.state.CompareAndSwap(shut, watched) {
		return
	}
	w.asleep = true
	j.vacate(w)
	for w.asleep {
		w.wake.Wait()
	}
}

// Spin polls ready for as long as an idle worker would, and returns its last answer.
func Spin(w *Worker, ready func() bool) bool {
	for range w.job.spins {
		if ready() {
			return true
		}
	}
	return false
}
