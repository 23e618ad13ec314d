package keyed

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// A tally is one call that totals n rows by key. A row is the key and the value of an
// element. A short input goes through one [table]. A long one takes three parallel steps.
//
//  1. Each block of rows is boiled down to a [summary] or a few, which have an entry (a key
//     and a partial total) for each of its keys. The entries are split by hash into parts.
//  2. Each part is totalled across all the summaries, in their order. The first entry of
//     each key is marked, and gets the key's total.
//  3. The marked entries are copied out, which puts the keys in order of first appearance.
//
// Where blocks and summaries end depends only on which keys are equal, never on their
// hashes, the workers or timing. So neither does the order in which values are combined.
type tally[K comparable, V any] struct {
	n int
	// read fills keys and values with the rows from lo on.
	read func(keys []K, values []V, lo int)
	// combine is nil if there are no values.
	combine func(V, V) V
	// addRows reads the rows from lo to hi and adds them to t, in one loop. Without
	// it, Reduce over few keys takes 1.2 to 1.4 times as long, and Count 2.2 times.
	addRows func(t *table[K, V], lo, hi int)

	// The next four are for Group and Match; see [arrange].
	lookUps  int                                        // how many keys the caller is going to look up in the result
	entries  []uint16                                   // gets each row's entry in its summary
	layOut   func(totals []V)                           // may change a part's totals once they are known
	shareOut func(values []V, ids []uint32, totals []V) // gives the entries their totals, in place of copyTotals

	hasher[K]
	partBits  int
	summaries []*summary[K, V] // nil for a short input
	failed    shim.Bool        // a block or a part has panicked, so the others need not finish
}

func (t *tally[K, V]) newWorkspace() *workspace[K, V] {
	return &workspace[K, V]{tally: t, table: newTable[K, V](t.hasher, max(t.n, t.lookUps))}
}

// each calls body for every i below n, in parallel, with a workspace for each worker.
func (t *tally[K, V]) each(w *sched.Worker, n int, body func(w *sched.Worker, ws *workspace[K, V], i int)) {
	l := sched.Loop[*workspace[K, V]]{N: n, Grain: 1}
	l.Body = func(w *sched.Worker, ws *workspace[K, V], i, _ int) *workspace[K, V] {
		returned := false
		defer func() {
			if !returned {
				t.failed.Store(true)
			}
		}()
		if ws == nil {
			ws = t.newWorkspace()
		}
		body(w, ws, i)
		returned = true
		return ws
	}
	l.States(w)
}

func (t *tally[K, V]) runJob(opts []forkjoin.Option) (keys []K, totals []V) {
	inJob(opts, func(w *sched.Worker, grain int) { keys, totals = t.run(w, grain).contents() })
	return keys, totals
}

func blocksOf(n, grain int) sched.Blocks {
	count := mostBlocks
	if grain == 0 {
		count = max(1, min(n/shortBlock, fewBlocks), min(n/usualBlock, usualBlocks), min(n/longBlock, mostBlocks))
		// A power of two divides evenly among most numbers of workers. Without this,
		// 100,000 rows take a third longer on two.
		count = 1 << (bits.Len(uint(count)) - 1)
	}
	return sched.Blocks{N: n, Size: max(grain, (n-1)/count+1, 1)}
}

// run returns a table of all the keys and their totals. If the input is long, the table
// has no slots yet, so nothing can be looked up in it.
func (t *tally[K, V]) run(w *sched.Worker, grain int) *table[K, V] {
	blocks := blocksOf(t.n, grain)
	t.hasher = newHasher[K]()
	if blocks.Count() <= 1 && t.n <= mostEntries {
		ws := t.newWorkspace()
		ws.fillTable(w, 0, t.n, t.n+1)
		if t.layOut != nil {
			t.layOut(ws.table.totals[1 : 1+ws.table.count])
		}
		return &ws.table
	}
	t.partBits = bits.Len(uint(min(max(t.n/partRows, partsPerWorker*w.Width()), 1<<mostPartBits))) - 1
	summaries := make([][]*summary[K, V], blocks.Count())
	t.each(w, len(summaries), func(w *sched.Worker, ws *workspace[K, V], b int) {
		lo, hi := blocks.Bounds(b)
		summaries[b] = ws.summarize(w, lo, hi)
	})
	t.summaries = slices.Concat(summaries...)
	t.each(w, 1<<t.partBits, func(_ *sched.Worker, ws *workspace[K, V], part int) { t.totalPart(ws, part) })
	return t.firsts(w)
}

// totalPart leaves the total of each key of a part in its first entry, and marks that entry.
func (t *tally[K, V]) totalPart(ws *workspace[K, V], part int) {
	entries := 0
	for _, s := range t.summaries {
		lo, hi := s.part(part)
		entries += hi - lo
	}
	ws.table.reset()
	ids := roomFor(&ws.ids, entries)
	for _, s := range t.summaries {
		lo, hi := s.part(part)
		ws.add(ids, s.keys[lo:hi], digestsIn(s.digests, lo, hi), s.values[lo:hi])
		ids = ids[hi-lo:]
	}
	if t.failed.Load() {
		return
	}
	totals, writeBack := ws.table.totals, copyTotals[V]
	if t.layOut != nil {
		t.layOut(totals[1 : 1+ws.table.count])
		writeBack = t.shareOut
	}
	ids, next := ws.ids, uint32(1)
	for _, s := range t.summaries {
		lo, hi := s.part(part)
		next = markFirsts(s.first[lo:hi], ids, next)
		if t.combine != nil {
			writeBack(s.values[lo:hi], ids, totals)
		}
		ids = ids[hi-lo:]
	}
}

func copyTotals[V any](values []V, ids []uint32, totals []V) {
	for i, id := range ids[:len(values)] {
		values[i] = totals[id]
	}
}

// markFirsts marks where each id from next on first appears, and returns the id after those.
func markFirsts(first []byte, ids []uint32, next uint32) uint32 {
	for i, id := range ids[:len(first)] {
		var isNew byte
		if id == next {
			isNew = 1
		}
		first[i] = isNew
		next += uint32(isNew)
	}
	return next
}

// firsts returns the marked entries, in the order of their rows.
func (t *tally[K, V]) firsts(w *sched.Worker) *table[K, V] {
	starts := make([]int, len(t.summaries)+1)
	starts[0] = 1 // the lowest id
	sortkit.Each(w, len(t.summaries), func(_ *sched.Worker, i int) { starts[i+1] = bytes.Count(t.summaries[i].first, []byte{1}) })
	end := accumulate(starts)
	keys, totals := sortkit.Uncleared[K](end), sortkit.Uncleared[V](end)
	clear(totals[:1])
	sortkit.Each(w, len(t.summaries), func(_ *sched.Worker, i int) {
		t.summaries[i].copyFirsts(keys[starts[i]:starts[i+1]], totals[starts[i]:starts[i+1]])
	})
	return &table[K, V]{hasher: t.hasher, multiplier: golden, count: end - 1, keys: keys, totals: totals}
}

// accumulate replaces each count by the sum up to and including it, and returns the last.
func accumulate[N int | uint16](counts []N) (sum N) {
	for i, count := range counts {
		sum += count
		counts[i] = sum
	}
	return sum
}
