package scope

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"
	"weak"
)

// A scope whose Done channel has been asked for stays in the tree until nobody
// can be waiting on that channel. Only the garbage collector can tell, in two steps:
//
//  1. The task's context is collected. A context derived from it points to it and
//     is kept by the core, so no such context is left either. The core is dropped,
//     and the channel is held weakly from then on.
//  2. The channel is collected, and the scope leaves the tree.

// Holder points into the context that a scope belongs to.
type Holder = *atomic.Bool

// core is a standard context that ends with a scope. Package context recognises
// it, so deriving from a task's context starts no goroutine, and cancels at once.
type core struct {
	context.Context
	scope *Scope
	end   func()
}

// coreParent is the parent that a core is made from. Through it the scope gets
// the function that ends the core, and chooses the error and the cause.
type coreParent core

// neverClosed makes package context treat a coreParent as one that can end.
var neverClosed = make(chan struct{})

func (*coreParent) Done() <-chan struct{}       { return neverClosed }
func (*coreParent) Deadline() (time.Time, bool) { return time.Time{}, false }

func (p *coreParent) Err() error {
	if e := p.scope.ended.Load(); e != nil {
		return e.Err()
	}
	return nil
}

func (p *coreParent) Value(key any) any {
	if e := p.scope.ended.Load(); e != nil && p.end != nil {
		return e.Value(key) // for context.Cause
	}
	return nil
}

func (p *coreParent) AfterFunc(end func()) (stop func() bool) {
	p.end = end
	return func() bool { return false }
}

// Done is as in [context.Context]. holder must be the same at every call.
func (s *Scope) Done(holder Holder) <-chan struct{} { return s.standard(holder).Done() }

// Err is as in [context.Context].
func (s *Scope) Err(holder Holder) error {
	if !s.Ended() {
		return nil
	}
	c := s.standard(holder)
	<-c.Done() // whoever ended the scope may not have got to its core yet
	return c.Err()
}

// Core returns the standard context behind s, if key is the one with which
// package context looks for it, and otherwise nil.
func (s *Scope) Core(key any) any {
	c := s.core.Load()
	if _, private := key.(*int); c == nil || !private {
		return nil
	}
	if found := c.Value(key); found == c.Context {
		return found
	}
	return nil
}

func (s *Scope) standard(holder Holder) *core {
	if c := s.core.Load(); c != nil {
		return c
	}
	s.Ended()
	s.tree.mu.Lock()
	defer s.tree.mu.Unlock()
	if c := s.core.Load(); c != nil {
		return c
	}
	s.attach()
	c := &core{scope: s}
	ctx, cancel := context.WithCancel((*coreParent)(c))
	c.Context, _ = ctx, cancel // c.end takes the place of cancel
	if s.ended.Load() != nil {
		c.end()
	} else {
		s.pinned = true
		s.tree.watch()
		if s.finished {
			s.unpinWhenUnused(holder)
			s.prune()
		}
	}
	s.core.Store(c)
	return c
}

// closeDone needs the tree's lock.
func (s *Scope) closeDone() {
	if c := s.core.Load(); c != nil {
		c.end()
	} else if ch := s.channel.get(); ch != nil {
		close(ch)
	}
	s.pinned = false
}

// unpinWhenUnused needs the tree's lock.
func (s *Scope) unpinWhenUnused(holder Holder) {
	if s.up == nil && s.deadline.IsZero() && s.tree.watching == nil {
		s.pinned = false // nothing is left that could end it
		return
	}
	s.tree.inBubble = InBubble()
	runtime.AddCleanup(holder, (*Scope).dropCore, s)
}

func (s *Scope) dropCore() {
	s.tree.mu.Lock()
	defer s.tree.mu.Unlock()
	if s.ended.Load() == nil {
		done := s.core.Swap(nil).Done()
		address := *(**byte)(unsafe.Pointer(&done))
		s.channel = weakChannel(weak.Make(address))
		runtime.AddCleanup(address, (*Scope).unpin, s)
	}
}

func (s *Scope) unpin() {
	s.tree.mu.Lock()
	defer s.tree.mu.Unlock()
	s.pinned, s.tree.handsOff = false, s.tree.inBubble
	s.prune()
	s.tree.handsOff = false
}

// weakChannel is a weak pointer to a channel, whose value is a pointer to the runtime's record of it.
type weakChannel weak.Pointer[byte]

func (w weakChannel) get() chan struct{} {
	address := weak.Pointer[byte](w).Value()
	return *(*chan struct{})(unsafe.Pointer(&address))
}

// InBubble reports whether the caller is in a testing/synctest bubble, whose
// clock is the only one that gives no monotonic reading.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore the monotonic reading
}
