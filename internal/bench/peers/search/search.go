// Package search holds two branch-and-bound searches, each written for Magpie, for
// goroutines with a cutoff, and serially.
package search

import (
	"math"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
)

// A Problem can be searched in three ways, each of which raises its Record.
type Problem struct {
	Record       *Record
	Optimum      int64 // found by dynamic programming, as a check on the searches
	OnMagpie     func(*forkjoin.Worker)
	OnGoroutines func(cutoff int) // a goroutine for each branch, down to that depth
	Serially     func()
}

// A Record is the best score that a search has found. Higher is better.
type Record struct {
	best   atomic.Int64
	enough int64
}

// Reset prepares for a search that stops as soon as it scores enough.
func (r *Record) Reset(enough int64) {
	r.best.Store(math.MinInt64)
	r.enough = enough
}

// Best returns the best score so far.
func (r *Record) Best() int64 { return r.best.Load() }

// offer records score if it is better, and returns the best one before.
func (r *Record) offer(score int64) int64 {
	for {
		if best := r.best.Load(); score <= best || r.best.CompareAndSwap(best, score) {
			return best
		}
	}
}
