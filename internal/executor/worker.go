package executor

import (
	"context"
	"errors"
	"runtime"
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

// lock takes the lock with every accepted task in the queue, and every free place counted.
func (e *Executor) lock() {
	e.mu.Lock()
	e.closeInbox()
	e.recallLeases()
}

// unlock releases the lock, and sees to it that a ready task has a worker on
// its way. Every critical section ends here, so no wake-up can be lost: the
// worker clears waking, takes one task and, through this same function,
// wakes the next before it runs any user code.
func (e *Executor) unlock() {
	if e.lending.sharers > 0 || e.lending.spareTimer != nil {
		e.paceSpares()
	}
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

// hasWork reports whether a worker could start a task now. If it finds the inbox
// empty beside a free place, it closes it, so the next submitter wakes a worker.
func (e *Executor) hasWork() bool {
	if e.tasks[ready].First() == nil && e.fetched.open && e.hasPlace() && !e.fetched.mixed {
		return e.peekInbox(!e.waking) != nil
	}
	for e.tasks[ready].First() == nil && e.fetched.mixed && e.hasPlace() {
		if e.flushInbox(!e.waking); e.waking {
			break
		}
	}
	return e.tasks[ready].First() != nil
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

		// Whether w ends is settled before its result shows. Were it to stay for a
		// continuation, it might take the next task of a synctest bubble that it is not in.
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

// runOnCaller releases the lock. A late task is its caller's own business: if a
// shutdown waited for those, steady traffic would hold it up for ever.
func (e *Executor) runOnCaller(t *Task, as state) {
	e.sampler.stamp(t)
	e.counts.Submitted++
	t.state, t.placeless, t.outsider = as, true, as == late
	if a, ok := t.work().(*acquisition); ok {
		e.inPlace++
		a.Finish(End{})
		e.unlock()
		return
	}
	w, run := &worker{task: t}, e.runAsGuest
	if as == late {
		if e.late++; e.nestedTooDeep() {
			run = func(w *worker) { go e.runAsGuest(w) }
		}
	} else {
		e.inPlace++
		e.runners[w] = struct{}{}
	}
	e.unlock()
	run(w)
}

// nestedTooDeep reports whether tasks that run on their submitters have piled up on the
// caller's stack, as one that resubmits itself does. Each takes more than four frames.
func (e *Executor) nestedTooDeep() bool {
	return e.inPlace+e.late >= maxNesting && runtime.Callers(4*maxNesting, make([]uintptr, 1)) > 0
}

func (e *Executor) runAsGuest(w *worker) {
	t := w.task
	defer func() {
		e.lock()
		e.vacate(t, &w.result)
		w.task = nil
		e.unlock()
		t.deliver(w.result.End)
		e.dismiss(w)
	}()
	e.run(w)
}

// run calls t and leaves the result in r, however the task ends. The handler and
// the observer are called here, while the task still holds its place, so that a
// slow one delays nothing else.
func (e *Executor) run(w *worker) {
	t, r, returned := w.task, &w.result, false
	defer func() {
		if !returned {
			r.Err, r.Reported = abnormalEnd(recover()), true
		}
		e.conclude(t, r)
	}()
	if t.details != nil || e.config.RateLimit != nil {
		r.Err = e.clearToStart(t, r)
	}
	if r.Err != nil {
		r.Reported = t.plain != nil || r.handedBack
	} else if e.begin(t, r); w.inSeries {
		e.runSeries(t)
	} else {
		r.Err = t.call(t)
	}
	returned = true
}

// clearToStart returns why t, which has a place, must not start after all, or nil.
func (e *Executor) clearToStart(t *Task, r *result) error {
	if e.config.RateLimit != nil {
		if err := e.passGate(t, r); r.handedBack {
			return ErrClosed
		} else if err != nil {
			return err
		}
	}
	if t.plain == nil {
		t.details.cleared.Store(true)
	}
	// A plain task that Abort has cancelled still starts: it was not handed back.
	if err := t.Err(); err == nil || t.plain != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return ContextError(t)
}

func (e *Executor) begin(t *Task, r *result) {
	if r.Started = true; t.weight != 0 {
		r.queued = e.sampler.now() - t.since
	}
}

// conclude follows t's return, or the decision not to start it.
func (e *Executor) conclude(t *Task, r *result) {
	t.Discard()
	if t.weight != 0 {
		if elapsed := e.sampler.now() - t.since; r.Started {
			r.ran = elapsed - r.queued
		} else {
			r.queued = elapsed
		}
	}
	if r.Started {
		t.plain = nil // the task lives on as a context for as long as anything keeps that
	}
	if r.Err != nil {
		if r.Started {
			r.Err = Started(r.Err)
		}
		if item, ok := t.work().(*batchTask); ok {
			item.fail(r.Err) // before its place can go to the batch's next task
		}
	}
	report := r.Reported && !r.handedBack
	if report || e.config.Observer != nil {
		defer time.AfterFunc(slowCallback, t.stepAside).Stop()
	}
	if report {
		defer e.Report(t.Label(), r.Err)
	}
	e.observe(t, r.End, r.queued, r.ran)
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

func (e *Executor) dismiss(w *worker) {
	e.mu.Lock()
	delete(e.runners, w)
	e.wakeDrainers()
	e.unlock()
}
