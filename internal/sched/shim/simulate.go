//go:build simulate

package shim

import (
	"time"
	"unsafe"

	"github.com/magpie/magpie/internal/check/simulate"
)

// Exploring is false: no code may behave differently under the simulator.
const Exploring = false

func beforeLoad(p unsafe.Pointer)  { simulate.Load(p) }
func beforeWrite(p unsafe.Pointer) { simulate.Write(p) }

// Stand-ins for the types of sync and time.
//
//nolint:revive // one comment covers the group
type (
	Mutex = simulate.Mutex
	Cond  = simulate.Cond
	Pool  = simulate.Pool
	Timer = simulate.Timer
)

// Go starts f on a new goroutine of the model.
func Go(f func()) { simulate.Go(f) }

// Gosched lets a goroutine that has no core run.
func Gosched() { simulate.Gosched() }

// GOMAXPROCS returns the number of cores in the model.
func GOMAXPROCS() int { return simulate.GOMAXPROCS() }

// IntN returns a number from 0 to n-1, from a sequence that every run repeats.
func IntN(n int) int { return simulate.IntN(n) }

// AfterFunc calls f on a new goroutine once d of virtual time has passed.
func AfterFunc(d time.Duration, f func()) *Timer { return simulate.AfterFunc(d, f) }

// Now reads the virtual clock.
func Now() time.Duration { return simulate.Now() }
