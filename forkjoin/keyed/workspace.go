package keyed

import (
	"slices"

	"github.com/magpie/magpie/internal/sched"
)

// A workspace is a table and some buffers, which a task reuses from the one before it.
type workspace[K comparable, V any] struct {
	*tally[K, V]
	table table[K, V]

	keys    []K
	values  []V
	digests []digest
	ids     []uint32

	repeatIDs []uint32 // of a batch's rows whose keys were there before them
	repeats   []V
}

// roomFor makes a buffer n long, and returns it.
func roomFor[E any](buffer *[]E, n int) []E {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return *buffer
}

// fillTable adds rows from lo on, until hi or until the table has enough keys at a
// multiple of batch. It returns where it stopped, which does not depend on timing.
func (ws *workspace[K, V]) fillTable(w *sched.Worker, lo, hi, enough int) int {
	for lo < hi && ws.table.count < enough && !ws.failed.Load() {
		// A row adds at most one key, so the table is not full before this end.
		ahead := min(enough-ws.table.count, rawRows)
		end := lo + min(hi-lo, ahead+(batch-(lo%batch+ahead)%batch)%batch)
		lo = whileQuick(w, lo, end, ws.n, func(lo, hi int) { ws.absorb(&ws.table, lo, hi) })
		if lo < end && ws.compute(w, lo, end) {
			ids := roomFor(&ws.ids, end-lo)
			if ws.add(ids, ws.keys, ws.digests, ws.values); ws.entries != nil {
				for i, id := range ids {
					ws.entries[lo+i] = uint16(id - 1)
				}
			}
		}
		lo = end
	}
	return lo
}

// compute fills the buffers with the rows from first to end, unless the call fails.
func (ws *workspace[K, V]) compute(w *sched.Worker, first, end int) (ok bool) {
	keys, values := roomFor(&ws.keys, end-first), roomFor(&ws.values, end-first)
	if !ws.words {
		roomFor(&ws.digests, end-first)
	}
	read := func(lo, hi int) {
		if from, to := lo-first, hi-first; !ws.failed.Load() {
			if ws.read(keys[from:to], values[from:to], lo); !ws.words {
				ws.digestAll(ws.digests[from:to], keys[from:to])
			}
		}
	}
	inParallel(w, whileQuick(w, first, end, ws.n, read), end, read)
	return !ws.failed.Load()
}

// add folds rows into the table, and sets ids to those of their keys. Each step
// takes a whole batch, so that its loop is tight and its cache misses overlap.
func (ws *workspace[K, V]) add(ids []uint32, keys []K, digests []digest, values []V) {
	for lo := 0; lo < len(keys) && !ws.failed.Load(); lo += batch {
		hi, known := min(lo+batch, len(keys)), ws.table.count
		ids, values := ids[lo:hi], values[lo:hi]
		if ws.table.findAll(ids, keys[lo:hi], cut(digests, lo, hi)); ws.combine == nil {
			continue
		}
		if ws.table.count > known {
			ids, values = ws.startTotals(uint32(known+1), ids, values)
		}
		combineInto(ws.table.totals, ids, values, ws.combine)
	}
}

// cut is digests[lo:hi], or nil for word keys.
func cut(digests []digest, lo, hi int) []digest {
	if digests == nil {
		return nil
	}
	return digests[lo:hi]
}

// startTotals starts the total of each new key, from id next on, with its first
// value. It returns the other rows, and like findWordsAtHome does not branch.
func (ws *workspace[K, V]) startTotals(next uint32, ids []uint32, values []V) ([]uint32, []V) {
	totals, repeatIDs, repeats, n := ws.table.totals, roomFor(&ws.repeatIDs, len(ids)), roomFor(&ws.repeats, len(ids)), 0
	values = values[:len(ids)]
	for i, id := range ids {
		totals[next], repeatIDs[n], repeats[n] = values[i], id, values[i]
		repeat := (int64(id) - int64(next)) >> 63 // all ones, or zero
		next, n = next+1+uint32(repeat), n-int(repeat)
	}
	clear(totals[next:min(int(next)+1, len(totals))])
	return repeatIDs[:n], repeats[:n]
}
