//go:build !explore && !simulate

package shim

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Exploring reports whether this build runs under the interleaving explorer.
const Exploring = false

// The standard types, under the names that the explorer and the simulator replace.
//
//nolint:revive // one comment covers the group
type (
	Bool           = atomic.Bool
	Int32          = atomic.Int32
	Int64          = atomic.Int64
	Uint32         = atomic.Uint32
	Uint64         = atomic.Uint64
	Pointer[T any] = atomic.Pointer[T]
	Mutex          = sync.Mutex
	Cond           = sync.Cond
	Pool           = sync.Pool
	Timer          = time.Timer
)

// Go starts f on a new goroutine.
func Go(f func()) { go f() }

// Gosched lets other goroutines run.
func Gosched() { runtime.Gosched() }

// GOMAXPROCS returns how many goroutines can run at once. It takes a global lock.
func GOMAXPROCS() int { return runtime.GOMAXPROCS(0) }

// IntN returns a random number from 0 to n-1.
func IntN(n int) int { return rand.IntN(n) }

// AfterFunc calls f on a new goroutine once d has passed.
func AfterFunc(d time.Duration, f func()) *Timer { return time.AfterFunc(d, f) }

var epoch = time.Now()

// Now reads the monotonic clock. Only differences mean anything.
func Now() time.Duration { return time.Since(epoch) }
