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
	ctx      context.Context
	task     *Task
	sharer   *sharer
	complete *atomic.Bool    // set once what it waits for has happened; may be nil
	blocks   bool            // the place may go to any task
	optional bool            // it only slows a submitter down, so it is part of no deadlock
	left     atomic.Bool     // end has been called
	crossed  atomic.Bool     // it has waited for a task of another pool
	pools    []*Executor     // guarded by the graph's lock: the other pools that it waits for
	stuck    context.Context // ends, with the reason as its cause, if the wait cannot
	fail     context.CancelCauseFunc

	mu      sync.Mutex // no lock is taken under it
	awaited []*Task
	forKey  bool // it is counted in keyWaits
}

// BeginWait says that the caller is about to wait. It returns nil unless ctx comes
// from a task that holds a place. complete, if not nil, is set once what the
// caller waits for has happened.
func BeginWait(ctx context.Context, complete *atomic.Bool) *Waiter {
	t := nearest(ctx).placeHolder()
	if t == nil {
		return nil
	}
	return (&Waiter{ctx: ctx, task: t, complete: complete}).begin()
}

// FreePlace is a wait for something that the executor cannot see, so t's place goes to
// any task. retake never waits, since t may by then hold a lock that such a task needs:
// the extra place goes when the next task ends.
func (t *Task) FreePlace() (retake func()) {
	w := (&Waiter{task: t, blocks: true}).begin()
	return func() { w.end(nil, atOnce) }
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

func (w *Waiter) begin() *Waiter {
	e := w.task.exec
	e.lock()
	defer e.unlock()
	if w.task.state != running {
		return nil
	}
	s := e.lending.sharerOf(w.task)
	w.stuck, w.fail = context.WithCancelCause(context.Background())
	w.sharer, s.waiters = s, AppendLive(s.waiters, w, (*Waiter).Left)
	e.lending.change(s, func() {
		if s.waits++; w.blocks {
			s.blocks++
		}
	})
	e.dispatch()
	return w
}

// Left reports whether the wait is over.
func (w *Waiter) Left() bool { return w.left.Load() || w.complete != nil && w.complete.Load() }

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

func (w *Waiter) over() bool { return w.Left() || w.Err() != nil }

// Await says that the wait is for t, among any others.
func (w *Waiter) Await(t *Task) {
	if w == nil || w.Left() || t.isFinished() {
		return
	}
	e := t.exec
	if e != w.task.exec {
		graph.add(w, e)
	}
	e.lock()
	e.await(w, t)
	e.dispatch()
	e.unlock()
	breakKeyCycles(w, t)
}

// await needs the lock of t's executor, which is e.
func (e *Executor) await(w *Waiter, t *Task) {
	if t.state == over || t.state == fresh {
		return
	}
	needsKey := t.keyed() && t.state.waitsForPlace()
	ownKey := needsKey && w.task.exec == e && w.task.keyed() && w.task.flow == t.flow
	if ownKey && !w.optional && t.state != inTurn && e.queue.atLimit(t.flow) {
		w.fail(keyWaitError(e.Name())) // another holder might free the key, but success would be a matter of luck
		return
	}
	w.record(t, needsKey)
	e.lending.addRequest(e, request{t, w})
}

// End ends the wait, which had the given outcome. It returns once the task may
// work again: if its place is in use it waits for one, unless its time is up.
func (w *Waiter) End(outcome error) { w.end(outcome, whenFree) }

func (w *Waiter) end(outcome error, how resumption) {
	if w == nil {
		return
	}
	if errors.Is(outcome, context.DeadlineExceeded) {
		how = atOnce
	}
	w.mu.Lock()
	w.left.Store(true)
	if w.awaited = nil; w.forKey {
		keyWaits.count.Add(-1)
	}
	w.mu.Unlock()
	e, s := w.task.exec, w.sharer
	graph.remove(w)
	e.lock()
	if w.blocks && s.place != nil {
		e.lending.change(s, func() { s.blocks-- })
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
		if s.resumed != nil && s.resumed == resumed {
			e.backToWork(s, new(place))
			e.dispatch()
		}
	}
}
