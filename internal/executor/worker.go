package executor

import (
	"context"
	"runtime/pprof"
	"time"

	"github.com/magpie/magpie/internal/sched"
)

// worker is a goroutine that runs tasks: one of the executor's, or a submitter
// that runs its own.
type worker struct {
	task      *Task         // written under the lock, by the worker alone
	result    result        // what became of task; the worker's own
	wake      chan bool     // true: look for a task; false: end
	idleSince time.Duration // guarded by the lock
	inSeries  bool          // task came straight from the inbox, and may run further functions (series.go)
}

// unlock releases the lock, and sees to it that a ready task has a worker on
// its way. Every critical section ends here, so no wake-up can be lost: the
// worker clears waking, takes one task and, through this same function,
// wakes the next before it runs any user code.
func (e *Executor) unlock() {
	if e.waking || !e.hasWork() {
		e.mu.Unlock()
		return
	}
	e.waking = true
	if last := len(e.idle) - 1; last >= 0 {
		w := e.idle[last] // the warmest, which lets the others reach their keep-alive
		e.idle[last] = nil
		e.idle = e.idle[:last]
		e.mu.Unlock()
		w.wake <- true
		return
	}
	w := new(worker)
	e.workers++
	e.runners[w] = struct{}{}
	e.mu.Unlock()
	go e.serve(w)
}

// hasWork reports whether a worker could start a task now. Unless one is on its way,
// it leaves no empty inbox open beside a free place: the next submitter must wake one.
func (e *Executor) hasWork() bool {
	if e.tasks[ready].Len() == 0 && e.fetched.open && e.hasPlace() {
		if !e.fetched.mixed {
			return e.peekInbox(!e.waking) != nil
		} else if !e.waking {
			e.closeInbox()
		}
	}
	return e.tasks[ready].Len() > 0
}

// take gives w its next task, after hasWork has found one.
func (e *Executor) take(w *worker) {
	if w.task, w.inSeries = e.tasks[ready].First(), false; w.task != nil {
		e.tasks[ready].Remove(&w.task.inState)
	} else {
		e.active++
		e.counts.Submitted++
		next := e.popInbox()
		w.inSeries = next.task == nil
		w.task = next.toTask(e)
	}
	w.task.state = running
}

// serve is the life of a worker. It starts either as the waking worker, or in
// place of one that a task ended with Goexit.
func (e *Executor) serve(w *worker) {
	defer func() {
		if w.task != nil {
			go e.serve(w)
		} else {
			e.dismiss(w)
		}
	}()
	for {
		e.mu.Lock()
		var lender *sharer
		finished := w.task
		if finished == nil {
			e.waking = false
		} else {
			lender = e.vacate(finished, &w.result)
		}
		stay := true
		if e.hasWork() {
			e.take(w)
		} else {
			w.task = nil
			stay = e.rest(w)
		}
		e.unlock()

		// The result is delivered only now, so whoever reads it finds the place free and the task counted.
		if w.task == nil {
			pprof.SetGoroutineLabels(e.labels)
		}
		if finished != nil {
			finished.deliver(w.result.End)
			e.offerAgain(lender)
		}
		w.result = result{}
		if w.task != nil {
			pprof.SetGoroutineLabels(e.labelsFor(w.task))
			e.run(w)
		} else if !stay || !<-w.wake {
			return
		}
	}
}

// labelsFor returns a context with the pprof labels of t's submitter, and Magpie's.
func (e *Executor) labelsFor(t *Task) context.Context {
	labelled := false
	pprof.ForLabels(t.values, func(_, _ string) bool { labelled = true; return false })
	if label := t.Label(); label != "" {
		return pprof.WithLabels(t.values, pprof.Labels(sched.PoolLabel, e.Name(), "magpie.task", label))
	} else if labelled {
		return pprof.WithLabels(t.values, pprof.Labels(sched.PoolLabel, e.Name()))
	}
	return e.labels
}

// rest puts w on the idle list, or reports that it is not needed any more.
func (e *Executor) rest(w *worker) bool {
	surplus := e.workers > e.config.MinWorkers
	if e.phase != open || e.workers > e.places || surplus && e.config.KeepAlive == 0 {
		e.workers--
		return false
	}
	if w.wake == nil {
		w.wake = make(chan bool, 1)
	}
	e.idle = append(e.idle, w)
	if w.idleSince = e.sampler.now(); surplus && e.reaper == nil {
		e.reaper = time.AfterFunc(e.config.KeepAlive, e.reap)
	}
	return true
}

// reap ends the workers whose keep-alive is over. One timer serves them all, so going idle sets none.
func (e *Executor) reap() {
	e.mu.Lock()
	defer e.unlock()
	e.reaper = nil
	now := e.sampler.now()
	left := func(w *worker) time.Duration { return e.config.KeepAlive - (now - w.idleSince) }
	e.retire(func(w *worker) bool { return e.workers > e.config.MinWorkers && left(w) <= 0 })
	if len(e.idle) > 0 && e.workers > e.config.MinWorkers {
		e.reaper = time.AfterFunc(left(e.idle[0]), e.reap)
	}
}

// retire ends idle workers, longest idle first, for as long as due says so.
func (e *Executor) retire(due func(*worker) bool) {
	for len(e.idle) > 0 && due(e.idle[0]) {
		e.idle[0].wake <- false
		e.idle[0] = nil
		e.idle = e.idle[1:]
		e.workers--
	}
}

func (e *Executor) dismiss(w *worker) {
	e.mu.Lock()
	delete(e.runners, w)
	e.noteIfQuiet()
	e.unlock()
}
