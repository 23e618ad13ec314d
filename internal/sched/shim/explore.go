//go:build explore

package shim

import (
	"runtime"
	"time"
	"unsafe"

	"github.com/magpie/magpie/internal/check/explore"
)

// Exploring reports whether this build runs under the interleaving explorer.
const Exploring = true

func beforeLoad(unsafe.Pointer)  { explore.Yield() }
func beforeWrite(unsafe.Pointer) { explore.Yield() }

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
type Pool struct{ New func() any }

// Get returns the value last put, or else a new one, or nil.
func (p *Pool) Get() (v any) {
	explore.Yield()
	if kept := explore.Local[[]any](p); len(*kept) > 0 {
		v, *kept = (*kept)[len(*kept)-1], (*kept)[:len(*kept)-1]
	} else if p.New != nil {
		v = p.New()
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
