package sched

import (
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/shim"
)

// ChunkTime is how long a chunk should take: long enough to hide its fork, short
// enough that no worker waits long for it.
const ChunkTime = 16 * time.Microsecond

const (
	// Cost can rise without warning, so however cheap the items have been, each
	// worker's share is cut into this many chunks, down to smallChunk items.
	chunksPerWorker = 64
	smallChunk      = 512
	maxGrowth       = 8
)

// Loop splits the indexes below N in halves until the pieces are small enough.
// All but the chunks that are running stay published, so no slow index holds
// back more than its own chunk.
type Loop[R any] struct {
	N int
	// Grain is the most indexes in a chunk; 0 adapts to their cost.
	Grain int
	// Unit is the number of items that an index stands for; 0 means 1.
	Unit int
	// InOrder hands out chunks from the front, for searches. It excludes Combine.
	InOrder bool
	// NeverBlocks says that Chunk cannot call Block, so a lone worker has
	// nobody to publish to.
	NeverBlocks bool
	Chunk       func(w *Worker, lo, hi int) R
	Combine     func(R, R) R // may be nil

	largest int
	stopped atomic.Bool
	next    atomic.Int64 // under InOrder, the first index not handed out
}

// For runs body over the indexes below n, in chunks of at most grain, or of a
// size that adapts if grain is 0.
func For(w *Worker, n, grain int, body func(w *Worker, lo, hi int)) {
	l := Loop[struct{}]{N: n, Grain: grain, Chunk: func(w *Worker, lo, hi int) (none struct{}) {
		body(w, lo, hi)
		return none
	}}
	l.Run(w)
}

// Run runs the loop and returns the combined results of its chunks.
func (l *Loop[R]) Run(w *Worker) (result R) {
	w.mustBeInCall()
	if l.N <= 0 {
		return result
	}
	if l.N == 1 || l.NeverBlocks && l.Grain == 0 && w.Width() == 1 {
		return l.Chunk(w, 0, l.N)
	}
	l.largest = max(l.N/chunksPerWorker/w.Width(), smallChunk/max(1, l.Unit))
	w.pace = pace{}
	return piece[R]{l, 0, l.N}.Compute(w)
}

// Stop skips the chunks that have not started. Run's result is then meaningless.
func (l *Loop[R]) Stop() { l.stopped.Store(true) }

type piece[R any] struct {
	loop   *Loop[R]
	lo, hi int
}

func (p piece[R]) Compute(w *Worker) (result R) {
	l := p.loop
	if l.stopped.Load() {
		return result
	}
	returned := false
	defer func() {
		if !returned {
			l.Stop()
		}
	}()
	if size := p.hi - p.lo; l.fits(w, p.lo, size) {
		result = l.runChunk(w, p.lo, size)
	} else {
		mid := p.lo + size/2
		left, right := Join(w, piece[R]{l, p.lo, mid}, piece[R]{l, mid, p.hi})
		if l.Combine != nil && !l.stopped.Load() {
			result = l.Combine(left, right)
		}
	}
	returned = true
	return result
}

func (l *Loop[R]) fits(w *Worker, lo, size int) bool {
	if l.Grain > 0 || size == 1 {
		return size <= max(l.Grain, 1)
	}
	if l.InOrder {
		lo = int(l.next.Load())
	}
	// Chunks shrink towards the end, where a costly tail would otherwise go to
	// one worker whole.
	return size <= min(w.pace.allowance, l.largest) && uint64(size)*uint64(w.Width()) <= uint64(l.N-lo)/2
}

func (l *Loop[R]) runChunk(w *Worker, lo, size int) R {
	if l.InOrder {
		lo = int(l.next.Add(int64(size))) - size
	}
	w.job.signal()
	if l.Grain > 0 {
		return l.Chunk(w, lo, lo+size)
	}
	// The chunk may run loops of its own on this worker.
	pace := w.pace
	if pace.allowance == 0 {
		pace.allowance, pace.since = 1, shim.Now()
	}
	result := l.Chunk(w, lo, lo+size)
	pace.advance(size)
	w.pace = pace
	return result
}

// A pace is what a worker has learned about the cost of the indexes at hand.
type pace struct {
	allowance int // indexes expected to fit in ChunkTime; 0 before the first
	done      int // indexes run since the clock was read
	since     time.Duration
}

// advance reads the clock about once an allowance, so tiny loops seldom do.
func (p *pace) advance(size int) {
	if p.done += size; p.done <= p.allowance/2 {
		return
	}
	now := shim.Now()
	p.allowance = Allowance(p.done, now-p.since)
	p.done, p.since = 0, now
}

// Allowance returns how many items to take on next, given how long the last ones took.
func Allowance(done int, took time.Duration) int {
	growth := min(maxGrowth, float64(ChunkTime)/float64(max(took, 1)))
	return int(min(max(1, growth*float64(done)), 1<<30))
}
