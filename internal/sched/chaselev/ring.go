package chaselev

import "github.com/magpie/magpie/internal/sched/shim"

// Variables, so that the interleaving tests can reach a resize in a few steps.
var (
	MinCapacity  uint64 = 32  // that of a first ring
	KeptCapacity uint64 = 256 // a ring this small is not worth shrinking
)

// A ring is a power of two in length. It is never written again once it has been
// replaced, so a thief may go on reading an old one.
type ring[T any] []shim.Pointer[T]

func (r ring[T]) slot(i uint64) *shim.Pointer[T] { return &r[i&uint64(len(r)-1)] }

// Trim gives back the memory of a large ring that is under an eighth full.
func (d *Deque[T]) Trim() {
	if uint64(len(d.ring)) > KeptCapacity && d.Len() < len(d.ring)/8 {
		d.resize()
	}
}

// resize moves the elements to a ring at most half full.
func (d *Deque[T]) resize() {
	b, t := d.bottom.Load(), d.top.Load()
	capacity := MinCapacity
	for capacity < 2*(b-t) {
		capacity *= 2
	}
	r := make(ring[T], capacity)
	for i := t; i != b; i++ {
		r.slot(i).Store(d.ring.slot(i).Load())
	}
	d.ring = r
	d.shown.Store(&r)
}
