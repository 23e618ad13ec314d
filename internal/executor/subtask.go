package executor

import (
	"context"
	"time"
)

// parentOf returns the task that submits t while it holds a place of e, or nil.
func (e *Executor) parentOf(t *Task) *Task {
	if parent := t.parent.Load().placeHolder(); parent != nil && parent.exec == e && parent.state == running {
		return parent
	}
	return nil
}

// deferSubtask puts t in line and lets its parent go on, since that may hold the
// very place that t needs. So that the line stays short, a parent whose previous
// subtask is still there is held back first. It releases the lock.
func (e *Executor) deferSubtask(ctx context.Context, t *Task, mode Mode) {
	e.joinLine(t)
	t.deferred = true
	e.line.deferred++
	e.enqueue(t, lined)
	if parent := e.parentOf(t); parent != nil && mode != Awaited {
		s := e.lending.sharerOf(parent)
		previous := s.lastDeferred
		s.lastDeferred = t
		if e.line.deferred > s.allowance && s.depth < maxLoanDepth && previous != nil && previous.state == lined {
			e.holdBack(&Waiter{ctx: ctx, task: parent, optional: true}, s, previous)
			return
		}
	}
	e.unlock()
}

// holdBack has s wait for its subtask and lend it its place. It releases the lock.
func (e *Executor) holdBack(w *Waiter, s *sharer, subtask *Task) {
	woken := make(chan struct{}, 1)
	subtask.submitter = woken

	// If the place stands idle, the subtask may be waiting for something that s has yet to do.
	// A place that only the rate limit keeps idle is no sign of that.
	patience, heldBack := time.Duration(e.line.deferred)*patiencePerTask, true
	var timer *time.Timer
	timer = time.AfterFunc(patience, func() {
		e.lock()
		defer e.unlock()
		if !heldBack {
			return
		}
		patience *= 2
		if timer.Reset(patience); w.sharer != nil && e.gated == nil && e.usable(s.place) {
			s.allowance = 2 * e.line.deferred
			if w.fail(context.Canceled); s.resumed != nil {
				e.backToWork(s, s.place)
			}
		}
	})
	e.unlock()

	err := e.sleepInLine(w.ctx, subtask, w.begin(), woken)
	subtask.submitter = nil
	e.unlock()
	if w.sharer != nil {
		w.end(err, afterBorrower)
	}
	e.lock()
	defer e.unlock()
	heldBack = false
	timer.Stop()
}
