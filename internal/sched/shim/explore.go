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

// Stand-ins for the types of sync and time.
//
//nolint:revive // one comment covers the group
type (
	Mutex = explore.Mutex
	Cond  = explore.Cond
	Pool  = explore.Pool
	Timer = explore.Timer
)

// Go starts f on a new thread.
func Go(f func()) { explore.Go(f) }

// Gosched passes the turn to the next thread that can run.
func Gosched() { explore.Pass() }

// GOMAXPROCS returns how many goroutines can run at once.
func GOMAXPROCS() int { return runtime.GOMAXPROCS(0) }

// IntN returns a number from 0 to n-1, from a sequence that every run repeats.
func IntN(n int) int { return explore.IntN(n) }

// AfterFunc calls f on a new thread once the explorer's clock has moved by d.
func AfterFunc(d time.Duration, f func()) *Timer { return explore.AfterFunc(d, f) }

// Now reads the explorer's clock.
func Now() time.Duration { return explore.Now() }
