package keyed

import (
	"bytes"
	"unsafe"

	"github.com/magpie/magpie/internal/sort/sortkit"
)

const (
	// At trialKeys, a table that has seen hardly a repeated key is given up.
	trialKeys = 1 << 14
	// sheetKeys is the most keys of a sheet: few enough to be counted in 16 bits.
	sheetKeys = 1<<16 - 1
	// rawRows is the most rows of a raw sheet: few enough to be split into parts in cache.
	rawRows = 1 << 15
)

// A sheet sums up the rows from lo to hi. It has an entry for each of their keys,
// or, if it is raw, for each row. Entries are numbered in the order of their rows,
// and stored part by part.
type sheet[K comparable, V any] struct {
	lo, hi int
	raw    bool
	bounds []uint16 // where each part starts, and the last ends
	places []uint16 // where each entry is stored

	keys   []K
	values []V
	hashes []uint64 // nil for word keys
	first  []byte   // 1 if no earlier entry of any sheet has this key, or else 0
}

func (s *sheet[K, V]) part(p int) (lo, hi int) { return int(s.bounds[p]), int(s.bounds[p+1]) }

func (s *sheet[K, V]) hashesIn(lo, hi int) []uint64 {
	if s.hashes == nil {
		return nil
	}
	return s.hashes[lo:hi]
}

// sumUp turns the rows of ws's block into sheets. Once a table has been given up,
// the rest of the block is not worth one, and its sheets are raw.
func (t *tally[K, V]) sumUp(ws *workspace[K, V]) (sheets []*sheet[K, V]) {
	for raw := false; ws.rows.left() > 0 && !t.failed.Load(); {
		s := &sheet[K, V]{lo: ws.rows.at, raw: raw}
		if raw {
			keys, values := ws.rows.next(rawRows)
			s.store(t.partBits, keys, values, ws.hashesOf(keys), !t.word)
		} else {
			ws.table.reset()
			t.fillTable(ws, trialKeys-batch)
			if raw = ws.rows.at-s.lo < trialKeys+trialKeys/8; !raw {
				t.fillTable(ws, sheetKeys-batch)
			}
			count := ws.table.count
			keys := ws.table.keys[1 : 1+count]
			if t.word {
				s.store(t.partBits, keys, ws.table.totals[1:], ws.hashesOf(keys), false)
			} else {
				s.store(t.partBits, keys, ws.table.totals[1:], ws.table.hashes[1:1+count], true)
			}
		}
		s.hi = ws.rows.at
		sheets = append(sheets, s)
	}
	return sheets
}

// fillTable adds rows to the table until they run out, or it has so many keys
// at the end of a batch.
func (t *tally[K, V]) fillTable(ws *workspace[K, V], enough int) {
	for rows := &ws.rows; rows.left() > 0 && ws.table.count < enough && !t.failed.Load(); {
		for end := rows.at + min(batch, rows.left()); rows.at < end; {
			if rows.readsAhead() {
				t.addRows(ws, end-rows.at)
			} else {
				rows.pass(end-rows.at, func(lo, hi int) { t.absorb(&ws.table, lo, hi) })
			}
		}
	}
}

func (t *tally[K, V]) addRows(ws *workspace[K, V], n int) {
	lo, ids := ws.rows.at, roomFor(&ws.ids, n)
	keys, values := ws.rows.next(n)
	if t.failed.Load() {
		return
	}
	ws.table.add(ids, keys, ws.hashesOf(keys), values)
	if t.entries != nil {
		for i, id := range ids {
			t.entries[lo+i] = uint16(id - 1)
		}
	}
}

// hashesOf returns hashes that are good until its next call.
func (ws *workspace[K, V]) hashesOf(keys []K) []uint64 {
	ws.table.hashAll(roomFor(&ws.hashes, len(keys)), keys)
	return ws.hashes
}

// store copies the entries into s. The high bits of a hash name the part.
func (s *sheet[K, V]) store(partBits int, keys []K, values []V, hashes []uint64, keepHashes bool) {
	n, shift := len(keys), uint(64-partBits)%64
	bounds, places := make([]uint16, 1<<partBits+2), make([]uint16, n)
	counts := bounds[2:]
	for _, hash := range hashes {
		counts[hash>>shift]++
	}
	accumulate(counts)
	next := bounds[1:] // each part's start, which ends up as the next one's
	for i, hash := range hashes[:n] {
		at := &next[hash>>shift]
		places[i] = *at
		*at++
	}
	s.bounds, s.places, s.first = bounds, places, make([]byte, n)
	s.keys, s.values = scattered(keys, places), scattered(values, places)
	if keepHashes {
		s.hashes = scattered(hashes, places)
	}
}

func scattered[E any](xs []E, places []uint16) []E {
	out := sortkit.Uncleared[E](len(places))
	warm(out)
	xs = xs[:len(places)]
	for i, at := range places {
		out[at] = xs[i]
	}
	return out
}

func (s *sheet[K, V]) countFirsts() int { return bytes.Count(s.first, []byte{1}) }

// copyFirsts fills keys and totals with the marked entries. It copies every entry
// and moves on only after a marked one, because a branch would mispredict.
func (s *sheet[K, V]) copyFirsts(keys []K, totals []V) {
	places, first, fromKeys, fromValues := s.places, s.first, s.keys, s.values
	totals = totals[:len(keys)]
	warm(fromKeys)
	warm(fromValues)
	for i, n := 0, 0; n < len(keys); i++ {
		at := places[i]
		keys[n], totals[n] = fromKeys[at], fromValues[at]
		n += int(first[at])
	}
}

// warm reads xs into the cache in order, which is several times quicker than at random.
//
//go:noinline
func warm[E any](xs []E) (sum byte) {
	const cacheLine = 64
	memory := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(xs))), uintptr(len(xs))*unsafe.Sizeof(*new(E)))
	for i := 0; i < len(memory); i += cacheLine {
		sum += memory[i]
	}
	return sum
}
