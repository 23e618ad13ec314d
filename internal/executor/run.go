package executor

import (
	"context"
	"errors"
	"runtime"
	"time"
)

// result is what became of a task that had a place.
type result struct {
	End
	handedBack  bool // by Abort, while it waited for the rate limit
	queued, ran time.Duration
	callback    callback // while the observer or the handler hears of it
}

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
		go e.runOnce(w)
	default:
		e.runOnce(w)
	}
}

// nestedTooDeep reports whether tasks that run on their submitters have piled up on the
// caller's stack, as one that resubmits itself does. Each takes more than four frames.
func (e *Executor) nestedTooDeep() bool {
	return e.inPlace+e.late >= maxNesting && runtime.Callers(4*maxNesting, make([]uintptr, 1)) > 0
}

// runOnce is serve for one task, on a goroutine that is not the executor's.
func (e *Executor) runOnce(w *worker) {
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
	switch e.clearToStart(t, r); {
	case !r.Started:
		r.Reported = t.isPlain() || r.handedBack
	case w.inSeries:
		e.runSeries(t)
	default:
		r.Err = t.call(t)
	}
	returned = true
}

// passGate waits for the rate limit. Since only one task does so at a time, the
// others keep their order in the queue, and can still expire or be handed back.
func (e *Executor) passGate(t *Task, r *result) error {
	defer func() {
		e.lock()
		defer e.unlock()
		if e.gated == t {
			e.gated = nil
			e.dispatch()
		} else if !t.placeless { // Abort has taken it from the gate
			r.handedBack = true
		}
	}()
	if t.Ended() {
		return ContextError(t)
	}
	err := e.config.RateLimit(t)
	if err != nil && t.Ended() {
		return ContextError(t)
	}
	return err
}

// clearToStart takes the last steps before t, which has a place, starts. It sets r.Started,
// or else r.Err to why t must not start after all.
func (e *Executor) clearToStart(t *Task, r *result) {
	if e.config.RateLimit != nil {
		if r.Err = e.passGate(t, r); r.handedBack {
			r.Err = ErrClosed
		}
		if r.Err != nil {
			return
		}
	}
	if !t.isPlain() {
		t.cleared.Store(true)
	}
	// A plain task that Abort has cancelled still starts: it was not handed back.
	if err := t.Err(); err == nil || t.isPlain() && errors.Is(err, context.Canceled) {
		e.begin(t, r)
	} else {
		r.Err = ContextError(t)
	}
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
		if item, ok := t.work.(*batchTask); ok {
			item.fail(r.End) // before its place can go to the batch's next task
		}
	}
	if report := r.Reported && !r.handedBack; report || e.config.Observer != nil {
		e.beginCallback(t, r)
		defer e.endCallback(r)
		e.tell(t, r, report)
	}
}
