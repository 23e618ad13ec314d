package keyed

import (
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
)

// mostEntries is the most entries of a summary: few enough to be counted in 16 bits.
const mostEntries = 1<<16 - 1

// A summary stands for the rows from lo to hi. It has an entry for each of their keys.
// Where keys hardly repeat, finding the equal ones is wasted work, so the summary is raw:
// it has an entry for each row. Entries are numbered in the order of their rows, and
// stored part by part.
type summary[K comparable, V any] struct {
	lo, hi    int
	raw       bool
	bounds    []uint16 // where each part starts, and the last ends
	positions []uint16 // where each entry is stored

	keys    []K
	values  []V
	digests []digest // nil for word keys
	first   []byte   // 1 if no earlier entry of any summary has this key, or else 0
}

func (s *summary[K, V]) part(p int) (lo, hi int) { return int(s.bounds[p]), int(s.bounds[p+1]) }

// summarize turns the rows from lo to hi into summaries. If the first rows of a table bring
// too many different keys, the rest of the block goes into raw ones.
func (ws *workspace[K, V]) summarize(w *sched.Worker, lo, hi int) (summaries []*summary[K, V]) {
	for raw := false; lo < hi && !ws.failed.Load(); {
		s := &summary[K, V]{lo: lo, raw: raw}
		if raw {
			if s.hi = lo + min(rawRows, hi-lo); ws.readAll(w, lo, s.hi) {
				s.store(ws.tally, ws.keys, ws.digests, ws.values)
			}
		} else {
			t := &ws.table
			t.reset()
			s.hi = ws.fillTable(w, lo, hi, trialKeys-chunk)
			if raw = s.hi-lo < trialRows; !raw {
				s.hi = ws.fillTable(w, s.hi, hi, mostEntries-chunk)
			}
			s.store(ws.tally, t.keys[1:1+t.count], digestsIn(t.digests, 1, 1+t.count), t.totals[1:])
		}
		summaries, lo = append(summaries, s), s.hi
	}
	return summaries
}

// store copies the entries into s, part by part. The sorts' Distribute would not do,
// because it forgets where each item went.
func (s *summary[K, V]) store(t *tally[K, V], keys []K, digests []digest, values []V) {
	bounds, positions := make([]uint16, 1<<t.partBits+2), make([]uint16, len(keys))
	counts := bounds[2:]
	for i := range positions {
		part := scramble(digestAt(keys, digests, i).word, t.mask, t.factor) >> 32 >> ((32 - t.partBits) & 63)
		positions[i] = uint16(part)
		counts[part]++
	}
	accumulate(counts)
	next := bounds[1:] // each part's start, which ends up as the next one's
	for i, part := range positions {
		positions[i] = next[part]
		next[part]++
	}
	s.bounds, s.positions, s.first = bounds, positions, make([]byte, len(keys))
	s.keys, s.values = scattered(keys, positions), scattered(values, positions)
	if digests != nil {
		s.digests = scattered(digests, positions)
	}
}

func scattered[E any](xs []E, positions []uint16) []E {
	out := make([]E, len(positions))
	xs = xs[:len(positions)]
	for i, at := range positions {
		out[at] = xs[i]
	}
	return out
}

// copyFirsts fills keys and totals with the marked entries. It copies every entry and
// moves on only after a marked one. With a branch, Reduce over millions of keys takes 12% longer.
func (s *summary[K, V]) copyFirsts(keys []K, totals []V) {
	positions, first, fromKeys, fromValues := s.positions, s.first, s.keys, s.values
	totals = totals[:len(keys)]
	warm(fromKeys)
	warm(fromValues)
	for i, n := 0, 0; n < len(keys); i++ {
		at := positions[i]
		keys[n], totals[n] = fromKeys[at], fromValues[at]
		n += int(first[at])
	}
}

// warm reads xs into the cache in order, which is quicker than at random. Without it,
// Reduce over millions of keys takes 8% longer.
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
