//go:build !explore

package shim

import (
	"sync"
	"sync/atomic"
	"time"
)

// Exploring reports whether this build runs under the interleaving explorer.
const Exploring = false

// The standard types, under the names that the explorer replaces.
//
//nolint:revive // one comment covers the group
type (
	Bool           = atomic.Bool
	Int64          = atomic.Int64
	Uint32         = atomic.Uint32
	Uint64         = atomic.Uint64
	Pointer[T any] = atomic.Pointer[T]
	Mutex          = sync.Mutex
	Cond           = sync.Cond
	Pool           = sync.Pool
)

// Go starts f on a new goroutine.
func Go(f func()) { go f() }

var epoch = time.Now()

// Now reads the monotonic clock. Only differences mean anything.
func Now() time.Duration { return time.Since(epoch) }
