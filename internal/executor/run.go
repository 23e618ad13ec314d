package executor

import (
	"context"
	"errors"
	"runtime"
)

// runOnCaller runs t without a place, and releases the lock. A shutdown does not wait
// for late tasks, since steady traffic would hold it up for ever.
func (e *Executor) runOnCaller(t *Task, as state) {
	e.sampler.stamp(t)
	e.counts.Submitted++
	t.state, t.placeless, t.outsider = as, true, as == late
	w := &worker{task: t}
	if as == late {
		e.late++
	} else if e.inPlace++; !t.isAcquisition() {
		e.runners[w] = struct{}{}
	}
	tooDeep := as == late && e.nestedTooDeep()
	switch e.unlock(); {
	case t.isAcquisition():
		t.work.Finish(End{})
	case tooDeep:
		go e.runAsGuest(w)
	default:
		e.runAsGuest(w)
	}
}

// nestedTooDeep reports whether tasks that run on their submitters have piled up on the
// caller's stack, as one that resubmits itself does. Each takes more than four frames.
func (e *Executor) nestedTooDeep() bool {
	return e.inPlace+e.late >= maxNesting && runtime.Callers(4*maxNesting, make([]uintptr, 1)) > 0
}

// runAsGuest is serve for one task, on a goroutine that is not the executor's.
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

// run calls w's task and leaves the result in w, however the task ends.
func (e *Executor) run(w *worker) {
	t, r, returned := w.task, &w.result, false
	defer func() {
		if !returned {
			r.Err, r.Reported = abnormalEnd(recover()), true
		}
		e.conclude(t, r)
	}()
	if r.Err = e.clearToStart(t, r); r.Err != nil {
		r.Reported = t.isPlain() || r.handedBack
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
	if !t.isPlain() {
		t.cleared.Store(true)
	}
	// A plain task that Abort has cancelled still starts: it was not handed back.
	if err := t.Err(); err == nil || t.isPlain() && errors.Is(err, context.Canceled) {
		return nil
	}
	return ContextError(t)
}

func (e *Executor) begin(t *Task, r *result) {
	if r.Started = true; t.weight != 0 {
		r.queued = e.sampler.now() - t.since
	}
}

// conclude follows t's return, or the decision not to start it. It calls the observer and
// the handler while t still holds its place, which bounds how many of those calls run at once.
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
		if item, ok := t.work.(*batchTask); ok {
			item.fail(r.End) // before its place can go to the batch's next task
		}
	}
	report := r.Reported && !r.handedBack
	if report || e.config.Observer != nil {
		r.callback = callback{task: t, began: t.since + r.queued + r.ran}
		if t.weight == 0 {
			r.callback.began = e.sampler.now()
		}
		e.beginCallback(&r.callback)
		defer e.endCallback(&r.callback)
	}
	if report {
		defer e.Report(t.Label(), r.Err)
	}
	e.observe(t, r.End, r.queued, r.ran)
}
