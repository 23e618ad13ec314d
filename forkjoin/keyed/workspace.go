package keyed

import (
	"slices"

	"github.com/magpie/magpie/internal/sched"
)

// A workspace is one worker's table and buffers, which it reuses for every block or part.
type workspace[K comparable, V any] struct {
	*tally[K, V]
	table table[K, V]

	keys    []K
	values  []V
	digests []digest
	ids     []uint32

	repeatIDs []uint32 // of a chunk's rows whose keys were there before them
	repeats   []V
}

// roomFor makes a buffer n long, and returns it.
func roomFor[E any](buffer *[]E, n int) []E {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return *buffer
}

// fillTable adds rows from lo on, until hi or until the table has enough keys at a
// multiple of chunk. It returns where it stopped, which does not depend on timing.
// Quick rows go straight into the table. Slow ones are first read by all idle workers.
func (ws *workspace[K, V]) fillTable(w *sched.Worker, lo, hi, enough int) int {
	for lo < hi && ws.table.count < enough && !ws.failed.Load() {
		// A row adds at most one key, so the table is not full before this end.
		ahead := min(enough-ws.table.count, rawRows)
		end := lo + min(hi-lo, ahead+(chunk-(lo%chunk+ahead)%chunk)%chunk)
		lo = whileQuick(w, lo, end, ws.n, func(lo, hi int) { ws.addRows(&ws.table, lo, hi) })
		if lo < end && ws.readAll(w, lo, end) {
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

// readAll fills the buffers with the rows from first to end, in parallel, unless the call fails.
func (ws *workspace[K, V]) readAll(w *sched.Worker, first, end int) (ok bool) {
	keys, values := roomFor(&ws.keys, end-first), roomFor(&ws.values, end-first)
	if !ws.words {
		roomFor(&ws.digests, end-first)
	}
	inParallel(w, first, end, func(lo, hi int) {
		if from, to := lo-first, hi-first; !ws.failed.Load() {
			if ws.read(keys[from:to], values[from:to], lo); !ws.words {
				ws.digestAll(ws.digests[from:to], keys[from:to])
			}
		}
	})
	return !ws.failed.Load()
}

// add combines rows into the table, and sets ids to those of their keys. It finds all the
// keys of a chunk before it combines any value, so that the cache misses overlap.
func (ws *workspace[K, V]) add(ids []uint32, keys []K, digests []digest, values []V) {
	for lo := 0; lo < len(keys) && !ws.failed.Load(); lo += chunk {
		hi, known := min(lo+chunk, len(keys)), ws.table.count
		ids, values := ids[lo:hi], values[lo:hi]
		if ws.table.findAll(ids, keys[lo:hi], digestsIn(digests, lo, hi)); ws.combine == nil {
			continue
		}
		if ws.table.count > known {
			ids, values = ws.startTotals(uint32(known+1), ids, values)
		}
		combineInto(ws.table.totals, ids, values, ws.combine)
	}
}

// digestsIn is digests[lo:hi], or nil for word keys.
func digestsIn(digests []digest, lo, hi int) []digest {
	if digests == nil {
		return nil
	}
	return digests[lo:hi]
}

// startTotals starts the total of each new key, from id next on, with its first
// value, and returns the other rows. With a branch on whether a key is new, Reduce over
// millions of keys takes a tenth longer.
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
