package sortkit

import (
	"math/bits"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

// A Buffer is a slice being sorted and a spare slot for each of its elements.
// Tasks may use disjoint ranges at the same time.
//
// Elements are first copied to the spare slots, and then back by a step that
// runs no user code and cannot be cancelled. So Items stays a permutation of
// the input whatever a comparator does.
//
// The spare slots are allocated a block at a time, on first use. Sorted input
// then needs none, and no single goroutine has to zero them all.
type Buffer[E any] struct {
	Items []E

	// Room, if set before any use, holds all the spare slots.
	Room []E

	blocks sched.Blocks
	spares []spareBlock[E]
}

type spareBlock[E any] struct {
	mu    shim.Mutex // guards the allocation
	slots []E
}

// NewBuffer returns a buffer for sorting items.
func NewBuffer[E any](items []E) *Buffer[E] {
	blocks := sched.Blocks{N: len(items), Size: blockSize(len(items))}
	return &Buffer[E]{Items: items, blocks: blocks, spares: make([]spareBlock[E], blocks.Count())}
}

// blockSize returns a size for the blocks of n elements. It is a power of two, so
// a block of a short range never crosses one of a longer range around it.
func blockSize(n int) int { return min(max(1<<bits.Len(uint(n/blocksWanted))/2, MinBlock), MaxBlock) }

// Spare returns the spare slots from lo up to hi or the end of lo's block,
// whichever comes first.
func (b *Buffer[E]) Spare(lo, hi int) []E {
	start, end := b.blocks.Bounds(lo / b.blocks.Size)
	if hi = min(hi, end); b.Room != nil {
		return b.Room[lo:hi]
	}
	spare := &b.spares[lo/b.blocks.Size]
	spare.mu.Lock()
	defer spare.mu.Unlock()
	if spare.slots == nil {
		spare.slots = make([]E, end-start)
	}
	return spare.slots[lo-start : hi-start]
}

// Middle returns the start of the block in the middle of the non-empty range
// lo…hi, or lo if the range lies within one block.
func (b *Buffer[E]) Middle(lo, hi int) int {
	first, last := lo/b.blocks.Size, (hi-1)/b.blocks.Size
	mid, _ := b.blocks.Bounds((first + last + 1) / 2)
	return max(lo, mid)
}

// Commit copies the spare slots lo…hi back to Items.
func (b *Buffer[E]) Commit(w *sched.Worker, lo, hi int) {
	if w == nil || hi-lo <= MaxBlock {
		for lo < hi {
			lo += copy(b.Items[lo:], b.Spare(lo, hi))
		}
		return
	}
	Halves(w, lo, b.Middle(lo, hi), hi, b.Commit)
}

// Rearrange has gather fill the spare slots, a block starting at lo at a time,
// and then commits them all. If the job is cancelled first, it moves nothing.
func (b *Buffer[E]) Rearrange(w *sched.Worker, gather func(spare []E, lo int)) {
	Each(w, b.blocks.Count(), func(w *sched.Worker, i int) {
		if lo, hi := b.blocks.Bounds(i); !Cancelled(w) {
			gather(b.Spare(lo, hi), lo)
		}
	})
	if !Cancelled(w) {
		b.Commit(w, 0, len(b.Items))
	}
}
