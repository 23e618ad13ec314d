package keyed

import (
	"bytes"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
)

// sheetKeys is the most entries of a sheet: few enough to be counted in 16 bits.
const sheetKeys = 1<<16 - 1

// A sheet sums up the rows from lo to hi. It has an entry for each of their keys,
// or, if it is raw, for each row. Entries are numbered in the order of their rows,
// and stored part by part.
type sheet[K comparable, V any] struct {
	lo, hi int
	raw    bool
	bounds []uint16 // where each part starts, and the last ends
	places []uint16 // where each entry is stored

	keys    []K
	values  []V
	digests []digest // nil for word keys
	first   []byte   // 1 if no earlier entry of any sheet has this key, or else 0
}

func (s *sheet[K, V]) part(p int) (lo, hi int) { return int(s.bounds[p]), int(s.bounds[p+1]) }

// sumUp turns the rows from lo to hi into sheets. Once a table has been given up,
// the rest of the block is not worth one, and its sheets are raw.
func (ws *workspace[K, V]) sumUp(w *sched.Worker, lo, hi int) (sheets []*sheet[K, V]) {
	for raw := false; lo < hi && !ws.failed.Load(); {
		s := &sheet[K, V]{lo: lo, raw: raw}
		if raw {
			if s.hi = lo + min(rawRows, hi-lo); ws.compute(w, lo, s.hi) {
				s.store(ws.tally, ws.keys, ws.digests, ws.values)
			}
		} else {
			t := &ws.table
			t.reset()
			s.hi = ws.fillTable(w, lo, hi, trialKeys-batch)
			if raw = s.hi-lo < trialRows; !raw {
				s.hi = ws.fillTable(w, s.hi, hi, sheetKeys-batch)
			}
			s.store(ws.tally, t.keys[1:1+t.count], cut(t.digests, 1, 1+t.count), t.totals[1:])
		}
		sheets, lo = append(sheets, s), s.hi
	}
	return sheets
}

// store copies the entries into s.
func (s *sheet[K, V]) store(t *tally[K, V], keys []K, digests []digest, values []V) {
	bounds, places := make([]uint16, 1<<t.partBits+2), make([]uint16, len(keys))
	counts := bounds[2:]
	for i := range places {
		part := t.partOf(digestAt(keys, digests, i))
		places[i] = uint16(part)
		counts[part]++
	}
	accumulate(counts)
	next := bounds[1:] // each part's start, which ends up as the next one's
	for i, part := range places {
		places[i] = next[part]
		next[part]++
	}
	s.bounds, s.places, s.first = bounds, places, make([]byte, len(keys))
	s.keys, s.values = scattered(keys, places), scattered(values, places)
	if digests != nil {
		s.digests = scattered(digests, places)
	}
}

func scattered[E any](xs []E, places []uint16) []E {
	out := make([]E, len(places))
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

// warm reads xs into the cache in order, which is quicker than at random. Without it,
// Reduce over millions of keys takes a quarter longer.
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
