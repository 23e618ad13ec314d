// Package deque is a lock-free, growable work-stealing deque, after Chase and
// Lev, "Dynamic Circular Work-Stealing Deque" (2005).
//
// One goroutine holds the [Owner] and pushes and pops at the bottom, newest
// first. Any number hold a [Thief] and steal from the top, oldest first. Each
// element is taken exactly once, its Push happens before the Pop or Steal that
// returns it, and the deque keeps no reference to it afterwards.
package deque

import (
	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/shim"
)

// Owner is the pushing and popping end of a deque. One goroutine at a time may
// use it. The zero value is an empty deque; it must not be copied after use.
type Owner[T any] struct {
	// The indexes wrap, so they are only ever compared by their difference.
	top    shim.Uint64 // next to steal; only grows, by CAS, so a stale thief fails
	_      cpu.CacheLinePad
	bottom shim.Uint64           // next free index; written by the owner alone
	ring   shim.Pointer[ring[T]] // replaced by the owner alone; nil before the first Push
	spare  []cell[T]             // owner only: cells not yet in any slot
	_      cpu.CacheLinePad
}

// Thief is the stealing end of a deque. It may be copied, and used by any
// number of goroutines at once.
type Thief[T any] struct{ from *Owner[T] }

// Outcome says how a steal ended.
type Outcome int

// The outcomes of a steal.
const (
	Empty  Outcome = iota // there was nothing to take
	Stolen                // the element is the caller's
	Retry                 // another taker got there first; more may be waiting
)

// New returns the two ends of an empty deque.
func New[T any]() (*Owner[T], Thief[T]) {
	o := new(Owner[T])
	return o, o.Thief()
}

// Thief returns the stealing end of o's deque. Any goroutine may call it.
func (o *Owner[T]) Thief() Thief[T] { return Thief[T]{o} }

// Push adds v at the bottom. It allocates only while the deque changes size, or
// when it laps a thief that is still reading.
func (o *Owner[T]) Push(v T) {
	b, t, r := o.bottom.Load(), o.top.Load(), o.ring.Load()
	if r == nil || b-t >= r.capacity() || r.oversized(b-t) {
		r = o.resize(r, t, b)
	}
	c := r.slot(b).Load()
	if c == nil || c.filled {
		c = o.renew(r.slot(b))
	}
	c.value, c.filled = v, true
	o.bottom.Store(b + 1)
}

// Pop removes and returns the newest element, if there is one.
//
// Memory taken for a burst is given back by the owner's next Pop or Push once
// the deque is under an eighth full, whoever took the elements.
func (o *Owner[T]) Pop() (v T, ok bool) {
	b, t, r := o.bottom.Load(), o.top.Load(), o.ring.Load()
	if r != nil && r.oversized(b-t) {
		r = o.resize(r, t, b)
	}
	if b == t {
		return v, false
	}

	// Claim the index, then look for thieves. A thief reads top, then bottom,
	// so at least one side sees the other.
	b--
	o.bottom.Store(b)
	if t = o.top.Load(); int64(b-t) <= 0 {
		won := b == t && o.top.CompareAndSwap(t, t+1)
		o.bottom.Store(b + 1)
		if !won {
			return v, false
		}
	}
	c := r.slot(b).Load()
	v, c.value = c.value, v
	c.filled = false
	return v, true
}

// Len returns the number of elements. While thieves are active it may be out of
// date by the time it returns.
func (o *Owner[T]) Len() int {
	t := o.top.Load()
	return int(max(0, int64(o.bottom.Load()-t)))
}

// Len returns the number of elements, which may be out of date by the time it
// returns.
func (th Thief[T]) Len() int { return th.from.Len() }

// Steal tries to remove and return the oldest element.
func (th Thief[T]) Steal() (T, Outcome) { return th.StealIf(nil) }

// StealIf is Steal, but gives up with [Empty] unless allow returns true. If it
// succeeds, the element it returns was in the deque throughout the call to
// allow. A nil allow permits every steal.
func (th Thief[T]) StealIf(allow func() bool) (v T, _ Outcome) {
	o := th.from
	t := o.top.Load()
	if int64(o.bottom.Load()-t) <= 0 || allow != nil && !allow() {
		return v, Empty
	}
	// The slot may be reused as soon as top moves, so read it first. The cell
	// behind it is not reused until this thief says so.
	c := o.ring.Load().slot(t).Load()
	if !o.top.CompareAndSwap(t, t+1) {
		return v, Retry
	}
	v, c.value = c.value, v
	c.emptied.Store(true)
	return v, Stolen
}
