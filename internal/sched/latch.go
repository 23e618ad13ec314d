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

// open opens l. A sleeper becomes w's heir and is woken with w's own place, so it
// never needs a free one. w must therefore sleep or end before it runs a task.
func (w *Worker) open(l *latch) {
	if l.state.Swap(opened) == watched {
		w.heir = l.sleeper
	}
}

// await returns once l is open. It calls help, which reports whether it found
// something to do, for as long as that pays, and then sleeps.
func (w *Worker) await(l *latch, help func() bool) {
	w.record(trace.Stealing)
	for wait := (patience{polls: w.job.polls}); w.heir == nil && !l.isOpen(); {
		if help() {
			wait = patience{polls: w.job.polls}
		} else if !wait.lasts() {
			break
		}
	}
	w.sleepUntil(l)
	w.record(trace.Working)
}

// sleepUntil gives up w's place until l is open.
func (w *Worker) sleepUntil(l *latch) {
	// A worker with an heir has just finished a part of what it waits for, and
	// the rest waits on the heir, so its latch is still shut.
	if l.isOpen() {
		return
	}
	if w.blocked {
		w.unblock()
		defer w.block()
	}
	if l.sleeper = w; !l.state.CompareAndSwap(shut, watched) {
		return
	}
	// Sleepers can be many, so those with nothing to steal leave the roster.
	if j := w.job; w != j.root && w.frames.Len() == 0 && w.offers.Load() == nil {
		w.entry.release()
		defer func() { w.entry = j.workers.claim(w, j.width, true) }()
	}
	w.leaveTrace()
	w.vacate(false)
	w.awaitPlace()
}

// awaitPlace sleeps until w, which has given up its place and its row of the trace, is handed a place.
func (w *Worker) awaitPlace() {
	w.sleep.wait()
	w.enterTrace(trace.Working)
}

// A sleeper is a semaphore. A channel would tie the worker to one synctest bubble.
type sleeper struct {
	mu     shim.Mutex
	woken  shim.Cond
	called bool
}

func (s *sleeper) wait() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.called {
		s.woken.Wait()
	}
	s.called = false
}

// wakeUp hands a place to w, which is asleep or about to be.
func (w *Worker) wakeUp() {
	w.sleep.mu.Lock()
	defer w.sleep.mu.Unlock()
	w.sleep.called = true
	w.sleep.woken.Signal()
}
