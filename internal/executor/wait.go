package executor

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// Waiter is one wait of a running task, and the only way in which a task gives up
// its place. The task is not at work until the wait ends, so its place can serve
// what it waits for (lend.go). The methods of a nil Waiter do nothing.
type Waiter struct {
	ctx      context.Context
	task     *Task
	sharer   *sharer
	complete *atomic.Bool // set when the wait is about to end; may be nil
	blocks   bool         // the place may go to any task
	left     atomic.Bool
	crossed  atomic.Bool // it has waited for a task of another pool
	stuck    chan struct{}
	getStuck sync.Once
	pools    []*Executor // guarded by the graph's lock: the other pools that it waits for
}

// BeginWait says that the caller is about to wait. It returns nil unless ctx comes
// from a task that holds a place. complete, if not nil, is set once what the
// caller waits for has happened.
func BeginWait(ctx context.Context, complete *atomic.Bool) *Waiter {
	t := nearest(ctx).placeHolder()
	if t == nil {
		return nil
	}
	return (&Waiter{ctx: ctx, task: t, complete: complete, stuck: make(chan struct{})}).begin()
}

// InTask reports whether ctx comes from a task that holds a place, and so has one to lend.
func InTask(ctx context.Context) bool { return nearest(ctx).placeHolder() != nil }

// Block is a wait for something that the executor cannot see, so t's place goes to
// any task. Resuming never waits, since t may by then hold a lock that such a
// task needs: the extra place goes when the next task ends.
func (t *Task) Block() (resume func()) {
	w := (&Waiter{task: t, blocks: true}).begin()
	return func() { w.end(nil, atOnce) }
}

// placeHolder returns the task that stops working when t waits, or nil. That is t,
// unless it is a group or runs on its submitter. t may be nil.
func (t *Task) placeHolder() *Task {
	for ; t != nil && !t.finished.Load(); t = t.parent() {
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
	s := e.sharerOf(w.task)
	w.sharer = s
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

// Stuck returns a channel that is closed if the wait cannot end, because it is for
// a task that needs a key which the waiter holds. The error for that is ErrKeyWait.
func (w *Waiter) Stuck() <-chan struct{} {
	if w == nil {
		return nil
	}
	return w.stuck
}

func (w *Waiter) fail() { w.getStuck.Do(func() { close(w.stuck) }) }

// Await says that the wait is for t, among any others.
func (w *Waiter) Await(t *Task) {
	if w == nil || t.finished.Load() {
		return
	}
	if t.exec != w.task.exec {
		graph.add(w, t.exec)
	}
	t.exec.lock()
	wasAwaited := t.details != nil && t.details.awaited.Load()
	t.exec.await(w, t)
	joined := !wasAwaited && t.parent() == w.task && t.state == running
	t.exec.dispatch()
	t.exec.unlock()
	if joined {
		w.task.recheckKeys()
	}
}

// await needs the lock of t's executor, which is e.
func (e *Executor) await(w *Waiter, t *Task) {
	if t.state == over || t.state == fresh {
		return
	}
	if t.parent() == w.task {
		t.details.awaited.Store(true)
	}
	if e.queue.keys.len > 0 && e.needsKeyOf(w, t) {
		w.fail()
		return
	}
	if t.keyed() && t.state.waitsForPlace() && w.task.orAncestor(func(a *Task) bool { return a.inFlow(e, t.details.flow) }) {
		e.lending.belowKeys = AppendLive(e.lending.belowKeys, request{t, w}, request.stale)
	}
	e.lending.addRequest(e, request{t, w})
}

// How a task that has waited gets back to work, if its place is in use.
type resumption uint8

const (
	atOnce        resumption = iota // it takes a place beyond the limit
	whenFree                        // it takes the first place at which nobody is at work
	afterBorrower                   // it waits for its borrower to end, or for its turn at a free place
)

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
	w.left.Store(true)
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

// paceSpares runs a timer while more tasks are blocked than have freed their
// places, and others wait to start. Each time it finds that no task has ended, it
// frees a few more. So any number of tasks can be blocked at once, but only when
// that is the one way forward.
func (e *Executor) paceSpares() {
	l := &e.lending
	if l.blocked.len == 0 {
		l.spares = freeSpares
	}
	needed := l.blocked.len > l.spares && e.waitingForPlace() > 0
	if !needed && l.spareTimer != nil {
		l.spareTimer.Stop()
		l.spareTimer = nil
	}
	if !needed || l.spareTimer != nil {
		return
	}
	ended := e.counts.Completed + e.counts.Failed
	var timer *time.Timer
	timer = time.AfterFunc(spareInterval, func() {
		e.lock()
		defer e.unlock()
		if l.spareTimer != timer {
			return
		}
		if l.spareTimer = nil; e.counts.Completed+e.counts.Failed == ended {
			l.spares += spareStep
		}
		e.dispatch()
	})
	l.spareTimer = timer
}
