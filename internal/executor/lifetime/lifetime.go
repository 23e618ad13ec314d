// Package lifetime is the cancellation behind a task's context.
//
// A standard context must be cancelled, or its parent remembers it for ever. A
// task's context must not be: what the task returned or started goes on using
// it. So the lifetimes of a task and its subtasks form a tree of their own, under
// the submitter's context. A lifetime is in the tree only while it can be cancelled,
// something listens to it, or it joins several that are. A chain of tasks, each
// started by the one before, therefore keeps only its last few.
package lifetime

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/sched/chain"
)

// tree is the lifetimes that end with one outside context.
type tree struct {
	parent  context.Context
	watcher *Watcher

	mu       sync.Mutex           // guards these fields and the lifetimes
	roots    chain.List[Lifetime] // the lifetimes with none above them
	watching *Entry               // made when a lifetime first has a listener

	// A cleanup runs outside any synctest bubble, and would crash if it touched a
	// bubble's timer or channel. So it leaves those of such a tree as they are.
	inBubble bool // the tree belongs to a bubble
	handsOff bool // and a cleanup is at work on it
}

// Lifetime ends with the lifetime or context above it, at its deadline, or by Cancel.
type Lifetime struct {
	tree     *tree
	deadline time.Time // the earliest of its own and those above it; zero if none

	// Written under the tree's lock.
	ended    atomic.Pointer[ending]
	core     atomic.Pointer[core]
	attached atomic.Bool // it is in the tree, so an end above it reaches it

	// Guarded by the tree's lock.
	finished bool      // Cancel does nothing any more
	pinned   bool      // its Done channel may have a reader
	up       *Lifetime // nil if it is directly under the tree's parent
	children chain.List[Lifetime]
	sibling  chain.Link[Lifetime]
	listener Listener
	timer    *time.Timer // set while it is attached, if its deadline is earlier than the one above
	channel  weakChannel // its Done channel, once the core has been dropped
}

// An ending is a context that has ended, and so holds an error and a cause.
type ending struct{ context.Context }

var timedOut = func() *ending {
	ctx, cancel := context.WithDeadline(context.Background(), time.Time{})
	cancel()
	return &ending{ctx}
}()

// New returns a lifetime that ends with parent, which it watches through w. A zero deadline is none.
func New(parent context.Context, w *Watcher, deadline time.Time) *Lifetime {
	return (&tree{parent: parent, watcher: w}).add(nil, deadline)
}

// Child returns a lifetime that ends with l. A zero deadline is none.
func (l *Lifetime) Child(deadline time.Time) *Lifetime { return l.tree.add(l, deadline) }

func (t *tree) add(up *Lifetime, deadline time.Time) *Lifetime {
	l := &Lifetime{tree: t, up: up, deadline: deadline}
	if above := l.deadlineAbove(); !earlier(deadline, above) {
		l.deadline = above
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	l.attach()
	return l
}

func earlier(a, b time.Time) bool { return !a.IsZero() && (b.IsZero() || a.Before(b)) }

func (l *Lifetime) deadlineAbove() time.Time {
	if l.up != nil {
		return l.up.deadline
	}
	deadline, _ := l.tree.parent.Deadline()
	return deadline
}

// Deadline is as in [context.Context].
func (l *Lifetime) Deadline() (time.Time, bool) { return l.deadline, !l.deadline.IsZero() }

// Ended reports whether l has ended. It does not lag behind the outside context.
func (l *Lifetime) Ended() bool {
	t := l.tree
	switch {
	case l.ended.Load() != nil:
		return true
	case t.parent.Err() != nil:
		t.ContextEnded()
	case l.attached.Load():
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return l.catchUp()
}

// Reason returns the error and the cause of a lifetime that has ended.
func (l *Lifetime) Reason() (err, cause error) {
	e := l.ended.Load()
	return e.Err(), context.Cause(e)
}

// Cancel ends l with a cause, unless it has finished.
func (l *Lifetime) Cancel(cause error) {
	if l.Ended() {
		return
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(cause)
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	if !l.finished {
		l.end(&ending{ctx})
	}
}

// Finish says that l's task is over: from now on l only follows what is above it
// and its deadline. holder is as for [Lifetime.Done].
func (l *Lifetime) Finish(holder Holder) {
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	if l.finished {
		return
	}
	l.finished, l.listener = true, nil
	if l.pinned {
		l.unpinWhenUnused(holder)
	}
	l.prune()
}

// Listen has listener told, on another goroutine, when l ends. It replaces any earlier
// listener, and listener may be nil. l must not have finished.
func (l *Lifetime) Listen(listener Listener) {
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	switch {
	case listener == nil:
		l.listener = nil
	case l.ended.Load() != nil:
		go listener.ContextEnded()
	default:
		l.listener = listener
		l.tree.watch()
	}
}

func (t *tree) watch() {
	if t.watching == nil {
		t.watching = t.watcher.Watch(t.parent, t)
	}
}

// ContextEnded ends every lifetime in the tree.
func (t *tree) ContextEnded() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.roots.Len() > 0 {
		t.roots.First().end(&ending{t.parent})
	}
}

// The rest of this file needs the tree's lock.

// catchUp looks for an end that l has missed while out of the tree, and reports
// whether it has ended.
func (l *Lifetime) catchUp() bool {
	if l.ended.Load() != nil || l.attached.Load() {
		return l.ended.Load() != nil
	}
	l.skipDetached()
	switch {
	case l.up != nil && l.up.ended.Load() != nil:
		l.end(l.up.ended.Load())
	case l.tree.parent.Err() != nil:
		l.end(&ending{l.tree.parent})
	case earlier(l.deadline, l.deadlineAbove()) && time.Until(l.deadline) <= 0:
		l.end(timedOut)
	}
	return l.ended.Load() != nil
}

// skipDetached lets go of the lifetimes above l that can add nothing to it.
func (l *Lifetime) skipDetached() {
	for l.up != nil && !l.up.attached.Load() && l.up.ended.Load() == nil {
		l.up = l.up.up
	}
}

// attach puts l in the tree, unless it has ended.
func (l *Lifetime) attach() {
	if l.catchUp() || l.attached.Load() {
		return
	}
	l.siblings().Push(&l.sibling, l)
	l.attached.Store(true)
	if earlier(l.deadline, l.deadlineAbove()) {
		l.timer = time.AfterFunc(time.Until(l.deadline), l.timeOut)
	}
}

func (l *Lifetime) timeOut() {
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	l.end(timedOut)
}

func (l *Lifetime) siblings() *chain.List[Lifetime] {
	if l.up == nil {
		return &l.tree.roots
	}
	return &l.up.children
}

// detach takes l, which has no children, out of the tree.
func (l *Lifetime) detach() {
	l.siblings().Remove(&l.sibling)
	l.attached.Store(false)
	t := l.tree
	if l.timer != nil && !t.handsOff {
		l.timer.Stop()
	}
	if l.timer = nil; t.roots.Len() == 0 && !t.handsOff {
		t.watching.Stop()
		t.watching = nil
	}
}

// prune takes l out of the tree if it serves nothing there, and likewise the lifetimes above it.
// An only child takes its position, unless that needs l's timer.
func (l *Lifetime) prune() {
	for ; l != nil && l.attached.Load() && l.finished && !l.pinned; l = l.up {
		if only := l.children.First(); only != nil {
			if l.children.Len() > 1 || l.timer != nil {
				return
			}
			l.children.Remove(&only.sibling)
			only.up = l.up
			l.siblings().Push(&only.sibling, only)
		}
		l.detach()
	}
}

// end ends l and everything below it. It is a loop, since a tree may be very deep.
func (l *Lifetime) end(e *ending) {
	if l.ended.Load() != nil {
		return
	}
	var listeners []Listener
	above := l.up
	for at := l; ; {
		if at.ended.Load() == nil {
			at.ended.Store(e)
			at.closeDone()
			if at.listener != nil {
				listeners, at.listener = append(listeners, at.listener), nil
			}
		}
		if at.children.Len() > 0 {
			at = at.children.Last()
			continue
		}
		up := at.up
		if at.attached.Load() {
			at.detach()
		}
		if at.up = nil; at == l {
			break
		}
		at = up
	}
	above.prune()
	if listeners != nil {
		go func() {
			for _, listener := range listeners {
				listener.ContextEnded()
			}
		}()
	}
}
