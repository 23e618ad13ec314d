package executor

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

// Waiter is one wait of a running task, and the only way in which a task gives up
// its place. The task is not at work until the wait ends, so its place can serve
// what it waits for (lend.go). The methods of a nil Waiter do nothing.
type Waiter struct {
	ctx       context.Context
	task      *Task
	sharer    *sharer
	goal      Goal            // nil if it lasts until End, and needs every task that it awaits
	frees     bool            // the place may go to any task
	holdsBack bool            // it only slows a submitter down, so it is part of no deadlock
	stuck     context.Context // ends, with the reason as its cause, if the wait cannot
	fail      context.CancelCauseFunc
	nearCycle atomic.Bool // a search that found a cycle has passed through it

	mu      sync.Mutex  // guards the rest; only cycles.mu is taken under it
	ended   atomic.Bool // End has been called
	awaited []*Task     // what it waits for, among some that have finished
	pools   []*Executor // the other pools that it waits for
	forKey  bool        // it is counted in cycles.keyWaits
}

// Goal is what a wait is for, where that may not take all the tasks that it awaits.
type Goal interface {
	// Reached reports whether it has happened. It must take no lock.
	Reached() bool
	// Needs reports whether it cannot happen until one of the stuck tasks has ended.
	Needs(stuck func(*Task) bool) bool
}

// BeginWait says that the caller is about to wait for goal, which may be nil. It
// returns nil unless ctx comes from a task that holds a place.
func BeginWait(ctx context.Context, goal Goal) *Waiter {
	t := nearest(ctx).placeHolder()
	if t == nil {
		return nil
	}
	return (&Waiter{ctx: ctx, task: t, goal: goal}).begin()
}

// FreePlace is a wait for something that the executor cannot see, so t's place goes to
// any task. retake never waits, since t may by then hold a lock that such a task needs:
// the extra place goes when the next task ends.
func (t *Task) FreePlace() (retake func()) {
	w := (&Waiter{task: t, frees: true}).begin()
	return func() { w.end(atOnce) }
}

// InTask reports whether ctx comes from a task that holds a place, and so has one to lend.
func InTask(ctx context.Context) bool { return nearest(ctx).placeHolder() != nil }

// placeHolder returns the task that stops working when t waits, or nil. That is t,
// unless it is a group or runs on its submitter. t may be nil.
func (t *Task) placeHolder() *Task {
	for ; t != nil && !t.finished.Load(); t = t.parent.Load() {
		if !t.placeless {
			return t
		}
	}
	return nil
}

// begin returns w, or nil if its task is not running.
func (w *Waiter) begin() *Waiter {
	e := w.task.exec
	e.lock()
	defer e.unlock()
	if w.task.state != running {
		return nil
	}
	e.beginWait(w)
	return w
}

func (e *Executor) beginWait(w *Waiter) {
	s := e.sharerOf(w.task)
	w.stuck, w.fail = context.WithCancelCause(context.Background())
	w.sharer, s.waiters = s, AppendLive(s.waiters, w, (*Waiter).Left)
	e.change(s, func() {
		if s.waits++; w.frees {
			s.frees++
		}
	})
	e.dispatch()
}

// Left reports whether the wait is over.
func (w *Waiter) Left() bool { return w.ended.Load() || w.goal != nil && w.goal.Reached() }

// Stuck returns a channel that is closed if the wait cannot end. Err then says why.
func (w *Waiter) Stuck() <-chan struct{} {
	if w == nil {
		return nil
	}
	return w.stuck.Done()
}

// Err is nil until the wait is stuck.
func (w *Waiter) Err() error { return context.Cause(w.stuck) }

// WhenStuck is for a caller that cannot select on Stuck.
func (w *Waiter) WhenStuck(f func(error)) {
	if w != nil {
		context.AfterFunc(w.stuck, func() { f(w.Err()) })
	}
}

// Await says that the wait is for these tasks, among any others.
func (w *Waiter) Await(tasks ...*Task) {
	if w == nil {
		return
	}
	behindOwnKey := map[*Task]bool{}
	for _, t := range tasks {
		if w.Left() || t.isFinished() {
			continue
		}
		e := t.exec
		w.addEdge(e)
		e.lock()
		if e.await(w, t); w.holdsKeyOf(t) {
			behindOwnKey[t] = true
		}
		e.dispatch()
		e.unlock()
	}
	// Another holder might free the key, but success would be a matter of luck.
	if len(behindOwnKey) > 0 && w.needs(func(t *Task) bool { return behindOwnKey[t] }) {
		w.fail(keyWaitError(w.task.exec.Name()))
	}
	w.breakKeyCycles(tasks...)
}

// await notes that w waits for t, and asks for a place for t if it has none. It needs
// the lock of t's executor, which is e.
func (e *Executor) await(w *Waiter, t *Task) {
	if t.state == over || t.state == fresh {
		return
	}
	w.record(t)
	switch r, s := (request{t, w}), w.sharer; {
	case r.stale():
	case w.task.exec != e:
		e.lending.addForeign(r)
	case s.place != nil:
		s.requests.add(r)
		e.lending.offer(s)
	}
}

// End ends the wait, which had the given outcome. It returns once the task may
// work again: if its place is in use it waits for one, unless its time is up.
func (w *Waiter) End(outcome error) {
	if errors.Is(outcome, context.DeadlineExceeded) {
		w.end(atOnce)
	} else {
		w.end(whenFree)
	}
}

func (w *Waiter) end(how resumption) {
	if w == nil {
		return
	}
	w.forget()
	e, s := w.task.exec, w.sharer
	e.lock()
	if w.frees {
		e.change(s, func() { s.frees-- })
	}
	resumed := e.resume(s, how)
	e.dispatch()
	e.unlock()
	if resumed == nil {
		return
	}
	select {
	case <-resumed:
	case <-w.ctx.Done():
		e.lock()
		defer e.unlock()
		if s.resumed == resumed {
			e.backToWork(s, new(place))
			e.dispatch()
		}
	}
}
