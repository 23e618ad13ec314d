package sortkit

import (
	"math/bits"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

// A Buffer is a slice being sorted and a spare slot for each of its elements.
// Tasks may use disjoint slices of one at the same time.
//
// Elements are first copied to the spare slots, and then back by a step that
// runs no user code and cannot be cancelled. So Items stays a permutation of
// the input whatever a comparator does.
type Buffer[E any] struct {
	Items  []E
	offset int // of Items in the whole input
	spares *spares[E]
}

// spares are allocated a block at a time, on first use. Sorted input then needs
// none, and no single goroutine has to zero them all.
type spares[E any] struct {
	sched.Blocks
	blocks []spareBlock[E]
}

type spareBlock[E any] struct {
	mu    shim.Mutex // guards the allocation
	slots []E
}

// NewBuffer returns a buffer for sorting items.
func NewBuffer[E any](items []E) Buffer[E] {
	blocks := sched.Blocks{N: len(items), Size: blockSize(len(items))}
	return Buffer[E]{Items: items, spares: &spares[E]{blocks, make([]spareBlock[E], blocks.Count())}}
}

// blockSize returns a size for the blocks of n elements. It is a power of two, so
// a block of a short range never crosses one of a longer range around it.
func blockSize(n int) int { return min(max(1<<bits.Len(uint(n/blocksWanted))/2, MinBlock), maxBlock) }

// Reserve allocates all the spare slots of a new buffer in one slice, and returns it.
func (b Buffer[E]) Reserve() []E {
	all := Uncleared[E](len(b.Items))
	for i := range b.spares.blocks {
		lo, hi := b.spares.Bounds(i)
		b.spares.blocks[i].slots = all[lo:hi]
	}
	return all
}

// Slice returns the buffer of Items[lo:hi].
func (b Buffer[E]) Slice(lo, hi int) Buffer[E] {
	return Buffer[E]{b.Items[lo:hi], b.offset + lo, b.spares}
}

// Middle returns where to cut the non-empty b in two between blocks of spare slots,
// or 0 if it lies within one block.
func (b Buffer[E]) Middle() int {
	first, last := b.offset/b.spares.Size, (b.offset+len(b.Items)-1)/b.spares.Size
	mid, _ := b.spares.Bounds((first + last + 1) / 2)
	return max(0, mid-b.offset)
}

// Spare returns the spare slots of b, which must lie within one block.
func (b Buffer[E]) Spare() []E {
	start, end := b.spares.Bounds(b.offset / b.spares.Size)
	block := &b.spares.blocks[b.offset/b.spares.Size]
	block.mu.Lock()
	defer block.mu.Unlock()
	if block.slots == nil {
		block.slots = make([]E, end-start)
	}
	return block.slots[b.offset-start:][:len(b.Items)]
}

// Commit copies the spare slots back to Items.
func (b Buffer[E]) Commit(w *sched.Worker) {
	switch mid, n := b.Middle(), len(b.Items); {
	case mid == 0:
		copy(b.Items, b.Spare())
	case w == nil || n <= maxBlock:
		b.Slice(0, mid).Commit(nil)
		b.Slice(mid, n).Commit(nil)
	default:
		sched.Do(w, b.Slice(0, mid).Commit, b.Slice(mid, n).Commit)
	}
}

// Gather rearranges a new buffer, so that its i-th item is the one that was at
// order[i]&mask. If the job is cancelled first, it moves nothing.
func Gather[E any, I uint32 | uint64](w *sched.Worker, b Buffer[E], order []I, mask I) {
	Each(w, b.spares.Count(), func(w *sched.Worker, i int) {
		if lo, hi := b.spares.Bounds(i); !Cancelled(w) {
			gather(b.Slice(lo, hi).Spare(), b.Items, order[lo:hi], mask)
		}
	})
	if !Cancelled(w) {
		b.Commit(w)
	}
}

func gather[E any, I uint32 | uint64](to, from []E, order []I, mask I) {
	for i, index := range order {
		to[i] = from[index&mask]
	}
}
