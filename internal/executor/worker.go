package executor

import (
	"context"
	"errors"
	"runtime/pprof"
	"time"
)

// worker is a goroutine that runs tasks: one of the executor's, or a submitter
// that runs its own.
type worker struct {
	task      *Task         // written under the lock, by the worker alone
	wake      chan bool     // true: look for a task; false: end
	idleSince time.Duration // guarded by the lock

	// What became of task. The worker's own.
	end          End
	queued, took time.Duration
}

// unlock releases the lock, and sees to it that a ready task has a goroutine on
// its way. Every critical section ends here, so no wake-up can be lost: the
// goroutine clears waking, takes one task and, through this same function,
// wakes the next before it runs any user code.
func (e *Executor) unlock() {
	e.topUpReady()
	if e.ready.len == 0 || e.waking {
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

// topUpReady looks in the inbox if a place is free and nobody else is going to.
func (e *Executor) topUpReady() {
	if e.ready.len == 0 && !e.waking && e.hasPlace() {
		e.closeInbox()
	}
}

// serve is the life of a worker. It starts either as the waking goroutine, or
// in place of one that a task ended with Goexit.
func (e *Executor) serve(w *worker) {
	defer func() {
		if w.task != nil {
			go e.serve(w)
		} else {
			e.leave(w)
		}
	}()
	for {
		pprof.SetGoroutineLabels(e.labels) // whatever the last task, or the goroutine's creator, had set
		if !e.mu.TryLock() {
			e.lockAfterBackoff()
		}
		finished := w.task
		if finished == nil {
			e.waking = false
		} else {
			e.record(w)
			if len(e.loans) == 0 || !e.leaveChain(finished) {
				e.active--
				e.refill()
			}
		}
		stay := true
		e.topUpReady()
		if w.task = e.ready.pop(); w.task != nil {
			w.task.state = running
		} else {
			stay = e.rest(w)
		}
		e.unlock()

		// Whether w ends is settled before its result shows. Were it to stay for a
		// continuation, it might take the next task of a synctest bubble that it is not in.
		if finished != nil && finished.details != nil {
			finished.deliver(w.end)
		}
		w.end = End{}
		if w.task != nil {
			if label := w.task.Label(); label != "" {
				pprof.SetGoroutineLabels(pprof.WithLabels(e.labels, pprof.Labels("magpie.task", label)))
			}
			e.run(w)
		} else if !stay || !<-w.wake {
			return
		}
	}
}

// lockAfterBackoff leaves the lock's memory to its holder for a few hundred
// nanoseconds at a time. A sync.Mutex does not spin while its thread has another
// goroutine to run, as it has just after a wake-up, and would put workers to
// sleep to wait for a few instructions.
func (e *Executor) lockAfterBackoff() {
	const attempts, pause = 8, 1000
	for range attempts {
		for range pause {
		}
		if e.mu.TryLock() {
			return
		}
	}
	e.mu.Lock()
}

// runOnCaller releases the lock. A late task is its caller's own business: if a
// shutdown waited for those, steady traffic would hold it up for ever.
func (e *Executor) runOnCaller(t *Task, as state) {
	w := &worker{task: t}
	t.state = as
	e.count(t)
	tally := &e.late
	if as != late {
		tally, e.runners[w] = &e.inPlace, struct{}{}
	}
	*tally++
	e.unlock()
	defer func() {
		e.mu.Lock()
		e.record(w)
		*tally--
		w.task = nil
		e.unlock()
		t.deliver(w.end)
		e.leave(w)
	}()
	e.run(w)
}

// run calls w's task and leaves the result in w, however the task ends. The
// handler is called here, while the task still holds its place, so that a slow
// one delays nothing else.
func (e *Executor) run(w *worker) {
	t := w.task
	if t.details != nil && !e.beginDetailed(w) {
		return
	}
	var started time.Duration
	if t.weight != 0 {
		started = e.sampler.now()
		w.queued = started - t.since
	}
	w.end.Started = true
	returned := false
	defer func() {
		if t.weight != 0 {
			w.took = e.sampler.now() - started
		}
		if !returned {
			w.end.Err = abnormalEnd(recover())
			w.end.Reported = true
			e.Report(t.Label(), w.end.Err)
		}
		t.plain = nil // the task lives on as a context for as long as anything keeps that
	}()
	w.end.Err = t.call(t)
	returned = true
}

// beginDetailed reports whether the task is still wanted.
func (e *Executor) beginDetailed(w *worker) bool {
	t := w.task
	// A plain task that Abort has cancelled still starts: it was not handed back.
	if err := t.Err(); err == nil || !t.bound && errors.Is(err, context.Canceled) {
		return true
	}
	w.end = End{Err: ContextError(t), Reported: t.plain != nil}
	if w.end.Reported {
		e.Report(t.Label(), w.end.Err)
	}
	return false
}

// deliver tells those who wait for t that it is over.
func (t *Task) deliver(end End) {
	d := t.details
	if d == nil {
		return
	}
	t.Discard()
	if d.work != nil {
		d.work.Finish(end)
	}
	if d.lent {
		close(d.verdict)
	}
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
	if e.config.MinWorkers < e.places {
		w.idleSince = e.sampler.now()
	}
	if surplus && !e.reaping {
		e.reapAfter(e.config.KeepAlive)
	}
	return true
}

// One timer serves all the idle workers, so that parking costs no timer operation.
func (e *Executor) reapAfter(d time.Duration) {
	e.reaping = true
	e.reaper = time.AfterFunc(d, e.reap)
}

func (e *Executor) reap() {
	e.mu.Lock()
	defer e.unlock()
	e.reaping = false
	now := e.sampler.now()
	left := func(w *worker) time.Duration { return e.config.KeepAlive - (now - w.idleSince) }
	e.retire(func(w *worker) bool { return e.workers > e.config.MinWorkers && left(w) <= 0 })
	if len(e.idle) > 0 && e.workers > e.config.MinWorkers {
		e.reapAfter(left(e.idle[0]))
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

func (e *Executor) leave(w *worker) {
	e.mu.Lock()
	delete(e.runners, w)
	e.wakeDrainers()
	e.unlock()
}
