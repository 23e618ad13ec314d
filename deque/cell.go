package deque

import "github.com/magpie/magpie/internal/sched/shim"

// cellsAtOnce is how many cells are allocated together. With 1, filling a deque takes a fifth longer.
const cellsAtOnce = 32

// A cell holds one element. Slots point to cells, rather than hold elements, so
// that a thief reads an element only once it has won it, and can clear it
// whichever ring the cell has since been copied to.
type cell[T any] struct {
	value   T         // the owner's until pushed, then the winning taker's
	filled  bool      // owner only: pushed and not popped, so waiting or stolen
	emptied shim.Bool // set by the thief that has finished with the cell
}

// reusable reports whether the owner may fill c again. If so, it must.
func (c *cell[T]) reusable() bool { return !c.filled || c.emptied.Swap(false) }

// steal is for the thief that has won c.
func (c *cell[T]) steal() (v T) {
	v, c.value = c.value, v
	c.emptied.Store(true)
	return v
}

func (o *Owner[T]) newCell() *cell[T] {
	if len(o.spare) == 0 {
		o.spare = make([]cell[T], cellsAtOnce)
	}
	c := &o.spare[0]
	o.spare = o.spare[1:]
	return c
}
