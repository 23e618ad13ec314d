// Package scope is the cancellation behind a task's context.
//
// A standard context must be cancelled, or its parent remembers it for ever. A
// task's context must not be: what the task returned or started goes on using
// it. So the scopes of a task and its subtasks form a tree of their own, under
// the submitter's context. A scope is in the tree only while it can be cancelled,
// something listens to it, or it joins several that are. A chain of tasks, each
// started by the one before, therefore keeps only its last few.
package scope

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// tree is the scopes that end with one outside context.
type tree struct {
	parent  context.Context
	watcher *Watcher

	mu       sync.Mutex // guards these fields and the scopes
	first    *Scope     // the scopes with no scope above them
	watching *Entry     // made when a scope first has a listener

	// A cleanup runs outside any synctest bubble, and would crash if it touched a
	// bubble's timer or channel. So it leaves those of such a tree as they are.
	inBubble, handsOff bool
}

// Scope ends with the scope or context above it, at its deadline, or by Cancel.
type Scope struct {
	tree     *tree
	deadline time.Time // the earliest of its own and those above it; zero if none

	// Written under the tree's lock.
	ended    atomic.Pointer[ending]
	core     atomic.Pointer[core]
	attached atomic.Bool // it is in the tree, so an end above it reaches it

	// Guarded by the tree's lock.
	finished          bool // Cancel does nothing any more
	pinned            bool // its Done channel may have a reader
	up                *Scope
	first, prev, next *Scope // its first child, and its siblings
	listener          Listener
	timer             *time.Timer
	channel           weakChannel
}

// An ending is a context that has ended, and so holds an error and a cause.
type ending struct{ context.Context }

var timedOut = func() *ending {
	ctx, cancel := context.WithDeadline(context.Background(), time.Time{})
	cancel()
	return &ending{ctx}
}()

// New returns a scope that ends with parent, which it watches through w. A zero deadline is none.
func New(parent context.Context, w *Watcher, deadline time.Time) *Scope {
	return (&tree{parent: parent, watcher: w}).add(nil, deadline)
}

// Child returns a scope that ends with s. A zero deadline is none.
func (s *Scope) Child(deadline time.Time) *Scope { return s.tree.add(s, deadline) }

func (t *tree) add(up *Scope, deadline time.Time) *Scope {
	s := &Scope{tree: t, up: up, deadline: deadline}
	if above := s.deadlineAbove(); !earlier(deadline, above) {
		s.deadline = above
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	s.attach()
	return s
}

func earlier(a, b time.Time) bool { return !a.IsZero() && (b.IsZero() || a.Before(b)) }

func (s *Scope) deadlineAbove() time.Time {
	if s.up != nil {
		return s.up.deadline
	}
	deadline, _ := s.tree.parent.Deadline()
	return deadline
}

// Deadline is as in [context.Context].
func (s *Scope) Deadline() (time.Time, bool) { return s.deadline, !s.deadline.IsZero() }

// Ended reports whether s has ended. It does not lag behind the outside context.
func (s *Scope) Ended() bool {
	t := s.tree
	switch {
	case s.ended.Load() != nil:
		return true
	case t.parent.Err() != nil:
		t.ContextEnded()
	case s.attached.Load():
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return s.catchUp()
}

// Reason returns the error and the cause of a scope that has ended.
func (s *Scope) Reason() (err, cause error) {
	e := s.ended.Load()
	return e.Err(), context.Cause(e)
}

// Cancel ends s with a cause, unless it has finished.
func (s *Scope) Cancel(cause error) {
	if s.Ended() {
		return
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(cause)
	s.tree.mu.Lock()
	defer s.tree.mu.Unlock()
	if !s.finished {
		s.end(&ending{ctx})
	}
}

// Finish says that s's task is over: from now on s only follows what is above it
// and its deadline. holder is as for [Scope.Done].
func (s *Scope) Finish(holder Holder) {
	s.tree.mu.Lock()
	defer s.tree.mu.Unlock()
	if s.finished {
		return
	}
	s.finished, s.listener = true, nil
	if s.pinned {
		s.unpinWhenUnused(holder)
	}
	s.prune()
}

// Listen has l told, on another goroutine, when s ends. It replaces any earlier
// listener, and l may be nil. s must not have finished.
func (s *Scope) Listen(l Listener) {
	s.tree.mu.Lock()
	defer s.tree.mu.Unlock()
	switch {
	case l == nil:
		s.listener = nil
	case s.ended.Load() != nil:
		go l.ContextEnded()
	default:
		s.listener = l
		s.tree.watch()
	}
}

func (t *tree) watch() {
	if t.watching == nil {
		t.watching = t.watcher.Watch(t.parent, t)
	}
}

// ContextEnded ends every scope in the tree.
func (t *tree) ContextEnded() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.first != nil {
		t.first.end(&ending{t.parent})
	}
}

// The rest of this file needs the tree's lock.

// catchUp looks for an end that s has missed while out of the tree, and reports
// whether it has ended.
func (s *Scope) catchUp() bool {
	if s.ended.Load() != nil || s.attached.Load() {
		return s.ended.Load() != nil
	}
	s.skipDetached()
	switch {
	case s.up != nil && s.up.ended.Load() != nil:
		s.end(s.up.ended.Load())
	case s.tree.parent.Err() != nil:
		s.end(&ending{s.tree.parent})
	case earlier(s.deadline, s.deadlineAbove()) && time.Until(s.deadline) <= 0:
		s.end(timedOut)
	}
	return s.ended.Load() != nil
}

// skipDetached lets go of the scopes above s that can add nothing to it.
func (s *Scope) skipDetached() {
	for s.up != nil && !s.up.attached.Load() && s.up.ended.Load() == nil {
		s.up = s.up.up
	}
}

// attach puts s in the tree, unless it has ended.
func (s *Scope) attach() {
	if s.catchUp() || s.attached.Load() {
		return
	}
	s.link()
	if earlier(s.deadline, s.deadlineAbove()) {
		s.timer = time.AfterFunc(time.Until(s.deadline), s.timeOut)
	}
}

func (s *Scope) timeOut() {
	s.tree.mu.Lock()
	defer s.tree.mu.Unlock()
	s.end(timedOut)
}

func (s *Scope) firstSibling() **Scope {
	if s.up == nil {
		return &s.tree.first
	}
	return &s.up.first
}

func (s *Scope) link() {
	first := s.firstSibling()
	if s.next = *first; s.next != nil {
		s.next.prev = s
	}
	*first = s
	s.attached.Store(true)
}

func (s *Scope) unlink() {
	if s.prev == nil {
		*s.firstSibling() = s.next
	} else {
		s.prev.next = s.next
	}
	if s.next != nil {
		s.next.prev = s.prev
	}
	s.prev, s.next = nil, nil
}

// detach takes s, which has no children, out of the tree.
func (s *Scope) detach() {
	s.unlink()
	s.attached.Store(false)
	t := s.tree
	if s.timer != nil && !t.handsOff {
		s.timer.Stop()
	}
	if s.timer = nil; t.first == nil && !t.handsOff {
		t.watching.Stop()
		t.watching = nil
	}
}

// prune takes s out of the tree if it serves nothing there, and likewise the scopes above it.
func (s *Scope) prune() {
	for ; s != nil && s.attached.Load() && s.finished && !s.pinned; s = s.up {
		if only := s.first; only != nil {
			if only.next != nil || s.timer != nil {
				return
			}
			only.unlink()
			only.up = s.up
			only.link()
		}
		s.detach()
	}
}

// end ends s and everything below it. It is a loop, since a tree may be very deep.
func (s *Scope) end(e *ending) {
	if s.ended.Load() != nil {
		return
	}
	var listeners []Listener
	above := s.up
	for at := s; ; {
		if at.ended.Load() == nil {
			at.ended.Store(e)
			at.closeDone()
			if at.listener != nil {
				listeners, at.listener = append(listeners, at.listener), nil
			}
		}
		if at.first != nil {
			at = at.first
			continue
		}
		up := at.up
		if at.attached.Load() {
			at.detach()
		}
		if at.up = nil; at == s {
			break
		}
		at = up
	}
	above.prune()
	if listeners != nil {
		go func() {
			for _, l := range listeners {
				l.ContextEnded()
			}
		}()
	}
}
