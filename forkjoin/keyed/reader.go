package keyed

import (
	"time"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

// A reader earns slowRow for each row, and spends the time that it takes. Rows are
// worth sharing once it is in debt. Credit keeps an interrupt or a growing table from
// looking like slow rows, and its cap lets a slow band be noticed soon.
const (
	slowRow                 = 100 * time.Nanosecond
	firstCredit, mostCredit = 10 * time.Microsecond, 200 * time.Microsecond
)

// A reader computes the rows of one block as they are wanted. Blocks are long, so
// there may be too few to go round. A reader then times itself, and while rows
// are slow, reads many ahead in a parallel loop.
type reader[K comparable, V any] struct {
	read    func(keys []K, values []V, lo int)
	failed  *shim.Bool // once it is set, rows may be handed out that were not computed
	w       *sched.Worker
	at, end int // the rows still to be handed out

	keys       []K
	values     []V
	head, tail int // keys[head:tail] are computed, and start at row at

	timed  bool
	stride int // the most rows between looks at the clock; small until they prove quick
	credit time.Duration
	since  time.Duration // when the clock was last read
}

func (r *reader[K, V]) start(w *sched.Worker, lo, hi, blocks int) {
	r.w, r.at, r.end, r.head, r.tail = w, lo, hi, 0, 0
	r.timed, r.stride, r.credit = w.Width() > 1 && blocks < 4*w.Width(), batch, firstCredit
	if r.timed {
		r.stride, r.since = 1, shim.Now()
	}
}

func (r *reader[K, V]) left() int { return r.end - r.at }

func (r *reader[K, V]) readsAhead() bool { return r.credit < 0 || r.head < r.tail }

// pass has f deal with at most n rows by itself. The reader must not be reading ahead.
func (r *reader[K, V]) pass(n int, f func(lo, hi int)) {
	n = min(n, r.stride)
	f(r.at, r.at+n)
	r.at, r.stride = r.at+n, min(16*r.stride, batch)
	r.account(n, 1)
}

// account settles for so many rows, which so many workers computed.
func (r *reader[K, V]) account(rows, workers int) {
	if r.timed {
		now := shim.Now()
		r.credit = min(max(r.credit, 0)+slowRow*time.Duration(rows)-(now-r.since)*time.Duration(workers), mostCredit)
		r.since = now
	}
}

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

// refill computes rows until at least n are waiting.
func (r *reader[K, V]) refill(n int) {
	if r.credit < 0 {
		n = min(rawRows, r.left())
	}
	if len(r.keys) < n {
		r.keys, r.values = resized(r.keys, n), resized(r.values, n)
	}
	waiting := copy(r.keys, r.keys[r.head:r.tail])
	copy(r.values, r.values[r.head:r.tail])
	r.head, r.tail = 0, n
	keys, values, first := r.keys[waiting:n], r.values[waiting:n], r.at+waiting
	if r.credit >= 0 {
		r.readInBatches(keys, values, first)
		r.account(len(keys), 1)
		return
	}
	r.since = shim.Now()
	sched.For(r.w, len(keys), 0, func(_ *sched.Worker, lo, hi int) { r.readInBatches(keys[lo:hi], values[lo:hi], first+lo) })
	r.account(len(keys), r.w.Width())
}

// readInBatches keeps the elements in cache between the calls of key and of value.
func (r *reader[K, V]) readInBatches(keys []K, values []V, first int) {
	for lo := 0; lo < len(keys) && !r.failed.Load(); lo += batch {
		hi := min(lo+batch, len(keys))
		r.read(keys[lo:hi], values[lo:hi], first+lo)
	}
}
