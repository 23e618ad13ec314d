//go:build explore

package shim

import (
	"runtime"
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

type number[T int32 | int64 | uint32 | uint64] struct{ word[T] }

func (n *number[T]) Add(delta T) T {
	explore.Yield()
	n.value += delta
	return n.value
}

func (n *number[T]) Or(mask T) (old T) {
	old = n.Load()
	n.value |= mask
	return old
}

func (n *number[T]) And(mask T) (old T) {
	old = n.Load()
	n.value &= mask
	return old
}

// Stand-ins for the types of sync/atomic.
//
//nolint:revive // one comment covers the group
type (
	Bool           = word[bool]
	Int32          = number[int32]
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

// TryLock takes m if it is free.
func (m *Mutex) TryLock() bool {
	explore.Yield()
	wasFree := !m.held
	m.held = true
	return wasFree
}

// Unlock frees m.
func (m *Mutex) Unlock() {
	if !m.held {
		panic("unlock of an unlocked mutex")
	}
	m.held = false
}

// Cond stands in for sync.Cond. Waiters are woken in the order in which they came.
type Cond struct {
	L           *Mutex
	came, woken int
}

// Wait frees the lock until a later Signal or Broadcast.
func (c *Cond) Wait() {
	c.came++
	turn := c.came
	c.L.Unlock()
	explore.Await(func() bool { return c.woken >= turn && !c.L.held })
	c.L.held = true
}

// Signal wakes one waiter, and is lost if there is none.
func (c *Cond) Signal() { c.woken = min(c.woken+1, c.came) }

// Broadcast wakes every waiter.
func (c *Cond) Broadcast() { c.woken = c.came }

// WaitGroup stands in for sync.WaitGroup.
type WaitGroup struct{ count Int64 }

// Add changes the count.
func (g *WaitGroup) Add(delta int) {
	if g.count.Add(int64(delta)) < 0 {
		panic("negative WaitGroup counter")
	}
}

// Done takes one from the count.
func (g *WaitGroup) Done() { g.Add(-1) }

// Go counts f, and calls it on a new thread.
func (g *WaitGroup) Go(f func()) {
	g.Add(1)
	Go(func() {
		f()
		g.Done()
	})
}

// Wait returns when the count is zero.
func (g *WaitGroup) Wait() { explore.Await(func() bool { return g.count.value == 0 }) }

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

// Gosched passes the turn to the next thread that can run.
func Gosched() { explore.Pass() }

// GOMAXPROCS returns how many goroutines can run at once.
func GOMAXPROCS() int { return runtime.GOMAXPROCS(0) }

// IntN returns a number from 0 to n-1, from a sequence that every run repeats.
func IntN(n int) int { return explore.IntN(n) }

// Timer stands in for a time.Timer made by AfterFunc.
type Timer = explore.Timer

// AfterFunc calls f on a new thread once the explorer's clock has moved by d.
func AfterFunc(d time.Duration, f func()) *Timer { return explore.AfterFunc(d, f) }

// Now reads the explorer's clock.
func Now() time.Duration { return explore.Now() }
