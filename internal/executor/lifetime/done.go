package lifetime

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"
	"weak"
)

// A lifetime whose Done channel has been asked for stays in the tree until nobody
// can be waiting on that channel. Only the garbage collector can tell, in two steps:
//
//  1. The task's context is collected. A context derived from it points to it and
//     is kept by the core, so no such context is left either. The core is dropped,
//     and the channel is held weakly from then on.
//  2. The channel is collected, and the lifetime leaves the tree.

// Holder points into the context that a lifetime belongs to, so that a cleanup can tell
// when that has been collected. The lifetime must therefore not keep it.
type Holder = *atomic.Bool

// core is a standard context that ends with a lifetime. Package context recognises
// it, so deriving from a task's context starts no goroutine, and cancels at once.
type core struct {
	context.Context
	lifetime *Lifetime
	end      func()
}

// coreParent is the parent that a core is made from. Through it the lifetime gets
// the function that ends the core, and chooses the error and the cause.
type coreParent core

// neverClosed makes package context treat a coreParent as one that can end.
var neverClosed = make(chan struct{})

func (*coreParent) Done() <-chan struct{}       { return neverClosed }
func (*coreParent) Deadline() (time.Time, bool) { return time.Time{}, false }

func (p *coreParent) Err() error {
	if e := p.lifetime.ended.Load(); e != nil {
		return e.Err()
	}
	return nil
}

func (p *coreParent) Value(key any) any {
	if e := p.lifetime.ended.Load(); e != nil && p.end != nil {
		return e.Value(key) // for context.Cause
	}
	return nil
}

func (p *coreParent) AfterFunc(end func()) (stop func() bool) {
	p.end = end
	return func() bool { return false }
}

// Done is as in [context.Context]. holder must be the same at every call.
func (l *Lifetime) Done(holder Holder) <-chan struct{} { return l.standard(holder).Done() }

// Err is as in [context.Context].
func (l *Lifetime) Err(holder Holder) error {
	if !l.Ended() {
		return nil
	}
	c := l.standard(holder)
	<-c.Done() // whoever ended the lifetime may not have got to its core yet
	return c.Err()
}

// Core returns the standard context behind l, if key is the one with which
// package context looks for it, and otherwise nil.
func (l *Lifetime) Core(key any) any {
	c := l.core.Load()
	if _, private := key.(*int); c == nil || !private {
		return nil
	}
	if found := c.Value(key); found == c.Context {
		return found
	}
	return nil
}

// standard returns l's core, which it makes if need be. That pins l in the tree.
func (l *Lifetime) standard(holder Holder) *core {
	if c := l.core.Load(); c != nil {
		return c
	}
	l.Ended() // which catches up with the outside context
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	if c := l.core.Load(); c != nil {
		return c
	}
	l.attach()
	c := &core{lifetime: l}
	ctx, cancel := context.WithCancel((*coreParent)(c))
	c.Context, _ = ctx, cancel // c.end takes the place of cancel
	if l.ended.Load() != nil {
		c.end()
	} else {
		l.pinned = true
		l.tree.watch()
		if l.finished {
			l.unpinWhenUnused(holder)
			l.prune()
		}
	}
	l.core.Store(c)
	return c
}

// closeDone needs the tree's lock.
func (l *Lifetime) closeDone() {
	if c := l.core.Load(); c != nil {
		c.end()
	} else if ch := l.channel.get(); ch != nil {
		close(ch)
	}
	l.pinned = false
}

// unpinWhenUnused arranges for the two steps at the top of this file. It needs the tree's lock.
func (l *Lifetime) unpinWhenUnused(holder Holder) {
	if l.up == nil && l.deadline.IsZero() && l.tree.watching == nil {
		l.pinned = false // nothing is left that could end it
		return
	}
	l.tree.inBubble = InBubble()
	runtime.AddCleanup(holder, (*Lifetime).dropCore, l)
}

// dropCore is step 1.
func (l *Lifetime) dropCore() {
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	if l.ended.Load() == nil {
		done := l.core.Swap(nil).Done()
		address := *(**byte)(unsafe.Pointer(&done))
		l.channel = weakChannel(weak.Make(address))
		runtime.AddCleanup(address, (*Lifetime).unpin, l)
	}
}

// unpin is step 2.
func (l *Lifetime) unpin() {
	l.tree.mu.Lock()
	defer l.tree.mu.Unlock()
	l.pinned, l.tree.handsOff = false, l.tree.inBubble
	l.prune()
	l.tree.handsOff = false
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
