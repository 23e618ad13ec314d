// Package chaselev is Chase and Lev's work-stealing deque, for pointers that the
// owner reuses. Package deque adds values and handles to it; the scheduler keeps
// its frames in it directly, and has the usual push and pop inlined.
//
// A slot keeps its pointer when the element is taken. Pushing the same pointer
// there again costs one atomic store, where a new one costs two.
package chaselev

import (
	_ "sync/atomic" // so that the shim's atomics are inlined; see package shim

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
)

// Deque holds pointers, none of them twice. Len and Steal are for any goroutine,
// and the other methods for one owner at a time. The zero value is empty.
type Deque[T any] struct {
	// The indexes wrap, so they are only ever compared by their difference.
	top    shim.Uint64 // next to steal; only grows, by CAS, so a stale thief fails
	_      cpu.CacheLinePad
	bottom shim.Uint64           // next free index; written by the owner alone
	ring   ring[T]               // owner only; nil before the first Push
	shown  shim.Pointer[ring[T]] // the same ring, for thieves
	_      cpu.CacheLinePad
}

// StartAt sets the indexes of an unused deque, so that a test can see them wrap.
func (d *Deque[T]) StartAt(index uint64) {
	d.top.Store(index)
	d.bottom.Store(index)
}

// Push adds p at the bottom.
func (d *Deque[T]) Push(p *T) {
	b := d.bottom.Load()
	if b-d.top.Load() >= uint64(len(d.ring)) {
		d.resize()
	}
	d.ring.slot(b).Store(p)
	d.bottom.Store(b + 1)
}

// Next returns what was last pushed into the slot that the next push will use, or nil.
func (d *Deque[T]) Next() *T {
	if i := d.bottom.Load() & uint64(len(d.ring)-1); i < uint64(len(d.ring)) {
		return d.ring[i].Load()
	}
	return nil
}

// PushNext pushes what Next returned. Since that is not in the deque, its slot is free.
func (d *Deque[T]) PushNext() { d.bottom.Store(d.bottom.Load() + 1) }

// Pop removes and returns the newest element, or nil if there is none.
func (d *Deque[T]) Pop() *T {
	if d.Claim() {
		return d.Next()
	}
	return d.Contest()
}

// Claim is the half of Pop that is small enough to be inlined, and reports whether
// it has taken the newest element. If not, the owner must call Contest next.
//
// It claims the index, then looks for thieves. A thief reads top, then bottom, so
// at least one side sees the other.
func (d *Deque[T]) Claim() bool {
	b := d.bottom.Load() - 1
	d.bottom.Store(b)
	return int64(b-d.top.Load()) > 0
}

// Contest competes with thieves for the last element, and returns it or nil.
func (d *Deque[T]) Contest() (p *T) {
	b := d.bottom.Load()
	if d.top.CompareAndSwap(b, b+1) {
		p = d.ring.slot(b).Load()
	}
	d.bottom.Store(b + 1)
	return p
}

// Len returns the number of elements. While thieves are active it may be out of
// date by the time it returns.
func (d *Deque[T]) Len() int {
	t := d.top.Load()
	return int(max(0, int64(d.bottom.Load()-t)))
}

// End returns the index that the next push will use.
func (d *Deque[T]) End() uint64 { return d.bottom.Load() }

// HasBefore reports whether an element that was pushed before End returned index
// may still wait. Any goroutine may call it.
func (d *Deque[T]) HasBefore(index uint64) bool { return int64(index-d.top.Load()) > 0 }

// Steal removes and returns the oldest element. It returns nil if there is none,
// if it lost the element to another taker, or if allow is not nil and returns
// false. An element that it returns was in the deque throughout the call to allow.
func (d *Deque[T]) Steal(allow func() bool) (p *T, lost bool) {
	t := d.top.Load()
	if int64(d.bottom.Load()-t) <= 0 || allow != nil && !allow() {
		return nil, false
	}
	// The slot may be reused as soon as top moves, so read it first.
	p = d.shown.Load().slot(t).Load()
	if !d.top.CompareAndSwap(t, t+1) {
		return nil, true
	}
	return p, false
}
