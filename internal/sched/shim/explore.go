//go:build explore

package shim

import (
	"time"

	"github.com/magpie/magpie/internal/check/explore"
)

// Exploring reports whether this build runs under the interleaving explorer.
const Exploring = true

// One thread runs at a time, so a plain variable behind a yield is atomic.
type word[T comparable] struct{ value T }

func (w *word[T]) Load() T {
	explore.Yield()
	return w.value
}

func (w *word[T]) Store(v T) { w.Swap(v) }

func (w *word[T]) Swap(v T) (old T) {
	explore.Yield()
	old, w.value = w.value, v
	return old
}

func (w *word[T]) CompareAndSwap(old, v T) bool {
	if w.Load() != old {
		return false
	}
	w.value = v
	return true
}

type number[T int64 | uint32 | uint64] struct{ word[T] }

func (n *number[T]) Add(delta T) T {
	explore.Yield()
	n.value += delta
	return n.value
}

// Stand-ins for the types of sync/atomic.
//
//nolint:revive // one comment covers the group
type (
	Bool           = word[bool]
	Int64          = number[int64]
	Uint32         = number[uint32]
	Uint64         = number[uint64]
	Pointer[T any] = word[*T]
)

// Mutex stands in for sync.Mutex.
type Mutex struct{ held bool }

// Lock waits until m is free, and takes it.
func (m *Mutex) Lock() {
	explore.Await(func() bool { return !m.held })
	m.held = true
}

// Unlock frees m.
func (m *Mutex) Unlock() {
	if !m.held {
		panic("unlock of an unlocked mutex")
	}
	m.held = false
}

// Cond stands in for a sync.Cond with one waiter.
type Cond struct {
	L       *Mutex
	waiting bool
}

// Wait frees the lock until a later Signal.
func (c *Cond) Wait() {
	c.waiting = true
	c.L.Unlock()
	explore.Await(func() bool { return !c.waiting && !c.L.held })
	c.L.held = true
}

// Signal wakes the waiter, and is lost if there is none.
func (c *Cond) Signal() { c.waiting = false }

// Pool stands in for a sync.Pool that drops nothing, and is empty when a run starts.
type Pool struct{ _ byte }

// Get returns the value last put, or nil.
func (p *Pool) Get() (v any) {
	explore.Yield()
	if kept := explore.Local[[]any](p); len(*kept) > 0 {
		v, *kept = (*kept)[len(*kept)-1], (*kept)[:len(*kept)-1]
	}
	return v
}

// Put keeps v.
func (p *Pool) Put(v any) {
	explore.Yield()
	kept := explore.Local[[]any](p)
	*kept = append(*kept, v)
}

// Go starts f on a new thread.
func Go(f func()) { explore.Go(f) }

// Now stands still, so that a schedule always replays alike.
func Now() time.Duration { return 0 }
