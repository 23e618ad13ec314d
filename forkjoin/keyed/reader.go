package keyed

import (
	"time"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

// slowRow is the time to compute a row from which that is worth sharing with other workers.
const slowRow = 60 * time.Nanosecond

// A reader computes the rows of one block as they are wanted. Blocks are long, so
// there may be too few to go round. A reader then times itself, and while rows
// are slow, computes many ahead in a parallel loop.
type reader[K comparable, V any] struct {
	read    func(keys []K, values []V, lo int)
	w       *sched.Worker
	at, end int // the rows still to be handed out

	keys        []K
	values      []V
	head, tail  int  // keys[head:tail] are computed, and start at row at
	timed, slow bool // whether reads are timed, and the last was slow
	untried     bool // nothing is known of the cost yet
}

func (r *reader[K, V]) start(w *sched.Worker, lo, hi, blocks int) {
	r.w, r.at, r.end, r.head, r.tail = w, lo, hi, 0, 0
	r.timed = w.Width() > 1 && blocks < 4*w.Width()
	r.slow, r.untried = false, r.timed
}

func (r *reader[K, V]) left() int { return r.end - r.at }

// next returns the next n rows, or all that are left. They are good until the next call.
func (r *reader[K, V]) next(n int) ([]K, []V) {
	n = min(n, r.left())
	if r.tail-r.head < n {
		r.refill(n)
	}
	lo := r.head
	r.head, r.at = lo+n, r.at+n
	return r.keys[lo:r.head], r.values[lo:r.head]
}

// direct has f deal with the next batch of rows by itself, unless they are
// computed already or had better be shared. It reports whether it called f.
func (r *reader[K, V]) direct(f func(lo, hi int)) bool {
	if r.slow || r.untried || r.head < r.tail {
		return false
	}
	lo := r.at
	r.at += min(batch, r.left())
	r.time(r.at-lo, 1, func() { f(lo, r.at) })
	return true
}

// time notes whether so many workers were slow to compute so many rows.
func (r *reader[K, V]) time(rows, workers int, compute func()) {
	if !r.timed {
		compute()
		return
	}
	began := shim.Now()
	compute()
	r.slow, r.untried = (shim.Now()-began)*time.Duration(workers) > slowRow*time.Duration(rows), false
}

// refill computes rows until at least n are waiting.
func (r *reader[K, V]) refill(n int) {
	if r.slow {
		n = min(max(n, 2*shortBlock), r.left())
	}
	if len(r.keys) < n {
		r.keys, r.values = resized(r.keys, n), resized(r.values, n)
	}
	waiting := copy(r.keys, r.keys[r.head:r.tail])
	copy(r.values, r.values[r.head:r.tail])
	r.head, r.tail = 0, n
	keys, values, first := r.keys[waiting:n], r.values[waiting:n], r.at+waiting
	if !r.slow && !r.untried {
		r.time(len(keys), 1, func() { r.readInBatches(keys, values, first) })
		return
	}
	r.time(len(keys), r.w.Width(), func() {
		sched.For(r.w, len(keys), 0, func(_ *sched.Worker, lo, hi int) { r.readInBatches(keys[lo:hi], values[lo:hi], first+lo) })
	})
}

// readInBatches keeps the elements in cache between the calls of key and of value.
func (r *reader[K, V]) readInBatches(keys []K, values []V, first int) {
	for lo := 0; lo < len(keys); lo += batch {
		hi := min(lo+batch, len(keys))
		r.read(keys[lo:hi], values[lo:hi], first+lo)
	}
}
