package sortkit

import (
	"math/bits"
	"sync"

	"github.com/magpie/magpie/internal/sched"
)

// A chunk is large enough to repay a fork, and small enough for its elements to
// be counted in 16 bits.
const (
	minChunkBits = 12
	maxChunkBits = 15
)

// A grid cuts ranges into chunks, at the multiples of the power of two that it names.
type grid int

// gridFor returns a grid that cuts n elements into at least count chunks, as far
// as the bounds on a chunk allow.
func gridFor(n, count int) grid {
	return grid(min(max(bits.Len(uint(n/count))-1, minChunkBits), maxChunkBits))
}

// Chunks returns the number of chunks that the non-empty range lo…hi touches.
func (g grid) Chunks(lo, hi int) int { return (hi-1)>>g - lo>>g + 1 }

// Chunk returns the part of lo…hi that lies in the i-th chunk that it touches.
func (g grid) Chunk(lo, hi, i int) (from, to int) {
	start := (lo>>g + i) << g
	return max(lo, start), start + min(hi-start, 1<<g)
}

// A Buffer is a slice being sorted and a spare place for each of its elements.
// Tasks may use disjoint ranges at the same time.
//
// Elements are first copied to the spare places, and then back by a step that
// runs no user code and cannot be cancelled. So Items stays a permutation of
// the input whatever a comparator does.
//
// The spare places are allocated a chunk at a time, on first use. Sorted input
// then needs none, and no single goroutine has to zero them all.
type Buffer[E any] struct {
	Items []E

	// Room, if set before any use, holds all the spare places.
	Room []E

	grid
	chunks []chunk[E]
}

type chunk[E any] struct {
	once  sync.Once
	spare []E
}

// NewBuffer returns a buffer for sorting items.
func NewBuffer[E any](items []E) *Buffer[E] {
	g := gridFor(len(items), 16)
	return &Buffer[E]{Items: items, grid: g, chunks: make([]chunk[E], len(items)>>g+1)}
}

// Spare returns the spare places from lo up to hi or the end of lo's chunk,
// whichever comes first.
func (b *Buffer[E]) Spare(lo, hi int) []E {
	c := &b.chunks[lo>>b.grid]
	start := lo >> b.grid << b.grid
	size := min(1<<b.grid, len(b.Items)-start)
	if b.Room != nil {
		return b.Room[lo:min(hi, start+size)]
	}
	c.once.Do(func() { c.spare = make([]E, size) })
	return c.spare[lo-start : min(hi-start, size)]
}

// Commit copies the spare places lo…hi back to Items.
func (b *Buffer[E]) Commit(w *sched.Worker, lo, hi int) {
	if w == nil || hi-lo <= 1<<maxChunkBits {
		for lo < hi {
			lo += copy(b.Items[lo:], b.Spare(lo, hi))
		}
		return
	}
	Each(w, b.Chunks(lo, hi), func(_ *sched.Worker, i int) {
		from, to := b.Chunk(lo, hi, i)
		copy(b.Items[from:], b.Spare(from, to))
	})
}

// Rearrange has gather fill the spare places, a chunk starting at lo at a time,
// and then commits them all. If the job is cancelled first, it moves nothing.
func (b *Buffer[E]) Rearrange(w *sched.Worker, gather func(spare []E, lo int)) {
	n := len(b.Items)
	Each(w, b.Chunks(0, n), func(w *sched.Worker, i int) {
		if lo, hi := b.Chunk(0, n, i); !Cancelled(w) {
			gather(b.Spare(lo, hi), lo)
		}
	})
	if !Cancelled(w) {
		b.Commit(w, 0, n)
	}
}
