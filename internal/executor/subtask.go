package executor

import (
	"context"
	"errors"
	"time"
)

// A task that submits to its own full pool cannot wait for room, since it may hold the very
// place that would make some. So the subtask is deferred: it is left in line, and its parent
// goes on. So that the line stays short, a parent whose previous subtask is still in a long
// line is held back: it lends that one its place, and goes on when one of these happens.
//
//   - The borrower ends (loanEnded).
//   - Another place comes free, and it is the parent's turn (fillFreePlaces).
//   - The parent's place has stood idle for too long (startPatience).

// parentOf returns the task that submits t while it holds a place of e, or nil.
func (e *Executor) parentOf(t *Task) *Task {
	if parent := t.parent.Load().placeHolder(); parent != nil && parent.exec == e && parent.state == running {
		return parent
	}
	return nil
}

// deferSubtask leaves t in line, and holds its parent back if that is due. It releases the lock.
func (e *Executor) deferSubtask(ctx context.Context, t *Task, mode Mode) {
	e.joinLine(t)
	t.deferred = true
	e.line.deferred++
	e.enqueue(t, lined)
	if parent := e.parentOf(t); parent != nil && mode != Awaited {
		s := e.sharerOf(parent)
		previous := s.lastDeferred
		s.lastDeferred = t
		if e.line.deferred > s.allowance && s.depth < maxLoanDepth && previous != nil && previous.state == lined {
			e.holdBack(ctx, parent, previous)
			return
		}
	}
	e.unlock()
}

// holdBack has parent wait for its subtask and lend it its place. It releases the lock.
func (e *Executor) holdBack(ctx context.Context, parent, subtask *Task) {
	w, woken := &Waiter{ctx: ctx, task: parent, holdsBack: true}, make(chan struct{}, 1)
	subtask.submitter = woken
	e.beginWait(w)
	defer e.startPatience(w)()
	e.unlock()

	err := e.sleepInLine(ctx, subtask, w, woken, nil)
	subtask.submitter = nil
	e.unlock()
	if errors.Is(err, context.DeadlineExceeded) {
		w.end(atOnce)
	} else {
		w.end(afterBorrower)
	}
}

// startPatience lets the parent go on if it finds its place idle, since the subtask may then
// be waiting for something that the parent has yet to do. A place that only the rate limit
// keeps idle is no sign of that. It needs the lock, and stop takes it.
func (e *Executor) startPatience(w *Waiter) (stop func()) {
	s, patience := w.sharer, time.Duration(e.line.deferred)*patiencePerTask
	var timer *time.Timer
	timer = time.AfterFunc(patience, func() {
		e.lock()
		defer e.unlock()
		if timer == nil {
			return
		}
		patience *= 2
		timer.Reset(patience)
		if e.gated == nil && e.usable(s.place) {
			s.allowance = 2 * e.line.deferred
			w.fail(context.Canceled)
			if s.resumed != nil {
				e.backToWork(s, s.place)
			}
		}
	})
	return func() {
		e.lock()
		defer e.unlock()
		timer.Stop()
		timer = nil
	}
}

// lostBorrower reports whether s, which may be nil, is held back for a borrower that has gone.
func (l *lending) lostBorrower(s *sharer) bool {
	return s != nil && s.resumingIn == &l.heldBack && s.borrower == nil
}

// passLoanOn lends the place of a parent that is held back to the last subtask that its
// borrower, which has ended, left in line. Otherwise every task of a tree would leave one
// there, and the line would grow with the tree.
func (e *Executor) passLoanOn(parent, ended *sharer) {
	if !e.lending.lostBorrower(parent) || ended.depth >= maxLoanDepth || e.gated != nil || !e.usable(parent.place) {
		return
	}
	if next := ended.lastDeferred; next != nil && next.state == lined && !next.keyed() {
		e.lendTo(next, parent).depth = ended.depth + 1
	}
}

// loanEnded lets s take the next place, if it was held back for its borrower.
func (l *lending) loanEnded(s *sharer) {
	if l.lostBorrower(s) {
		s.resumeIn(&l.resuming)
	}
}

// fillFreePlaces gives the free places to the queue and to the parents that are held back, in turn.
func (e *Executor) fillFreePlaces() {
	for l := &e.lending; e.hasPlace(); {
		switch parent := l.heldBack.First(); {
		case (parent == nil || l.queuesTurn) && e.startNext():
			l.queuesTurn = false
		case parent != nil:
			e.backToWork(parent, new(place))
			l.queuesTurn = true
		default:
			return
		}
	}
}
