package deque

import "github.com/magpie/magpie/internal/shim"

// Variables, so that the interleaving tests can reach a resize in a few steps.
var (
	minCapacity  uint64 = 32  // also the number of cells allocated at once
	keptCapacity uint64 = 256 // a ring this small is not worth shrinking
)

// A cell holds one element. Slots point to cells, rather than hold elements, so
// that a thief reads an element only once it has won it, and can clear it
// whichever ring the cell has since been copied to.
type cell[T any] struct {
	value   T         // the owner's until pushed, then the winning taker's
	filled  bool      // owner only: pushed and not popped, so waiting or stolen
	emptied shim.Bool // set by the thief that has finished with the cell
}

// A ring is never written again once it has been replaced, so a thief may go on
// reading an old one.
type ring[T any] struct {
	slots []shim.Pointer[cell[T]] // a power of two in length
}

func (r *ring[T]) capacity() uint64 { return uint64(len(r.slots)) }

func (r *ring[T]) slot(i uint64) *shim.Pointer[cell[T]] { return &r.slots[i&uint64(len(r.slots)-1)] }

func (r *ring[T]) oversized(size uint64) bool {
	return uint64(len(r.slots)) > keptCapacity && size < uint64(len(r.slots))/8
}

// resize moves the elements from t up to b to a ring at most half full.
func (o *Owner[T]) resize(old *ring[T], t, b uint64) *ring[T] {
	capacity := minCapacity
	for capacity < 2*(b-t) {
		capacity *= 2
	}
	r := &ring[T]{make([]shim.Pointer[cell[T]], capacity)}
	for i := t; i != b; i++ {
		r.slot(i).Store(old.slot(i).Load())
	}
	o.ring.Store(r)
	return r
}

// renew finds a cell for a slot that has none, or whose last element was stolen.
func (o *Owner[T]) renew(slot *shim.Pointer[cell[T]]) *cell[T] {
	if c := slot.Load(); c != nil && c.emptied.Load() {
		c.emptied.Store(false)
		return c
	}
	if len(o.spare) == 0 {
		o.spare = make([]cell[T], minCapacity)
	}
	c := &o.spare[0]
	o.spare = o.spare[1:]
	slot.Store(c)
	return c
}
