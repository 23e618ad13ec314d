// Package deque is a lock-free, growable work-stealing deque, after Chase and
// Lev, "Dynamic Circular Work-Stealing Deque" (2005).
//
// One goroutine holds the [Owner] and pushes and pops at the bottom, newest
// first. Any number hold a [Thief] and steal from the top, oldest first. Each
// element is taken exactly once, its Push happens before the Pop or Steal that
// returns it, and the deque keeps no reference to it afterwards.
package deque

import (
	_ "sync/atomic" // so that the shim's atomics are inlined; see package shim

	"github.com/magpie/magpie/internal/sched/chaselev"
)

// Owner is the pushing and popping end of a deque. One goroutine at a time may
// use it. The zero value is an empty deque; it must not be copied after use.
type Owner[T any] struct {
	cells chaselev.Deque[cell[T]]
	spare []cell[T] // owner only: cells not yet in any slot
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
	o.cells.Trim()
	if c := o.cells.Next(); c != nil && c.reusable() {
		c.value, c.filled = v, true
		o.cells.PushNext()
		return
	}
	c := o.newCell()
	c.value, c.filled = v, true
	o.cells.Push(c)
}

// Pop removes and returns the newest element, if there is one.
//
// Memory taken for a burst is given back by the owner's next Pop or Push once
// the deque is under an eighth full, whoever took the elements.
func (o *Owner[T]) Pop() (v T, ok bool) {
	o.cells.Trim()
	if o.cells.Len() == 0 { // saves an empty deque two atomic stores, which take six times as long
		return v, false
	}
	c := o.cells.Pop()
	if c == nil {
		return v, false
	}
	v, c.value = c.value, v
	c.filled = false
	return v, true
}

// Len returns the number of elements. While thieves are active it may be out of
// date by the time it returns.
func (o *Owner[T]) Len() int { return o.cells.Len() }

// Len returns the number of elements, which may be out of date by the time it
// returns.
func (th Thief[T]) Len() int { return th.from.Len() }

// Steal tries to remove and return the oldest element.
func (th Thief[T]) Steal() (v T, _ Outcome) {
	c, lost := th.from.cells.Steal(nil)
	switch {
	case lost:
		return v, Retry
	case c == nil:
		return v, Empty
	}
	return c.steal(), Stolen
}
