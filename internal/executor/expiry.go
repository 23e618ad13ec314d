package executor

import "context"

// A watch expires waiting tasks when their context ends. Registering with a
// context costs more than all the rest of a task, so tasks that arrive in a row
// under one context share a watch. Its fields are guarded by the executor's lock.
type watch struct {
	done   <-chan struct{}
	stop   func() bool
	first  *Task // the one whose context, values and all, stop holds
	newest *Task // linked to the others through their details
}

// watching is a task's part in a watch.
type watching struct {
	watch        *watch
	older, newer *Task
}

// watch arranges for t to give up its room as soon as its context ends.
func (e *Executor) watch(t *Task) {
	d, ctx, s := t.details, t.parent, t.scope.Load()
	if s != nil {
		ctx = s.ctx
	} else if !t.bound {
		return
	}
	done := ctx.Done()
	if done == nil || d.watch != nil {
		return
	}
	// A task with a timeout shares no watch, since its expiry may call the handler.
	// Its channel is no guide: contexts that have ended early all have the same one.
	w := e.lastWatch
	if s != nil {
		w = e.newWatch(ctx, t)
	} else if w == nil || w.done != done {
		w = e.newWatch(ctx, t)
		e.lastWatch = w
	}
	d.watch, d.older = w, w.newest
	if d.older != nil {
		d.older.details.newer = t
	}
	w.newest = t
}

func (e *Executor) newWatch(ctx context.Context, first *Task) *watch {
	w := &watch{done: ctx.Done(), first: first}
	w.stop = context.AfterFunc(ctx, func() { e.expireAll(w) })
	return w
}

// stopWaiting moves t, which is in no list, to a state that needs no watch.
func (e *Executor) stopWaiting(t *Task, next state) {
	if t.state = next; t.details != nil && t.details.watch != nil {
		e.unwatch(t)
	}
}

func (e *Executor) unwatch(t *Task) {
	d, w := t.details, t.details.watch
	if d.older != nil {
		d.older.details.newer = d.newer
	}
	if d.newer != nil {
		d.newer.details.older = d.older
	} else {
		w.newest = d.older
	}
	d.watching = watching{}
	if w.newest == nil {
		w.stop()
	}
	// A watch that went on taking tasks could hold its first one's context for ever.
	if w.first == t && e.lastWatch == w {
		e.lastWatch = nil
	}
}

// expireAll goes from the newest task to the oldest, so that the room which one
// frees is not given to another that is about to expire. A task that joins w
// meanwhile is the newest, and w is not joined once it is empty.
func (e *Executor) expireAll(w *watch) {
	for {
		e.mu.Lock()
		t := w.newest
		if t != nil {
			e.unwatch(t)
		}
		e.unlock()
		if t == nil {
			return
		}
		t.Expire()
	}
}

// Expire withdraws t if its context has ended and it has no place yet.
func (t *Task) Expire() {
	err := ContextError(t)
	if err == nil {
		return
	}
	e := t.exec
	e.lock()
	switch {
	case t.state == queued:
		e.queue.remove(t)
		e.counts.Expired++
		e.refill()
	case t.state == lined && t.details.verdict == nil:
		e.line.remove(t)
		e.counts.Rejected++
	default:
		e.unlock()
		return
	}
	e.stopWaiting(t, over)
	e.errands++
	e.unlock()
	e.settleUnstarted(t, err, t.plain != nil)
}
