package keyed

import (
	"math/bits"
	"slices"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// A tally totals n rows by key. A row is the key and the value of an element. It takes
// three parallel steps.
//
//  1. Each block of rows is summed up in sheets, whose entries are split by hash into parts.
//  2. Each part is totalled, sheet after sheet, and the totals are written back.
//  3. Each sheet gives out the entries whose keys appeared there first.
//
// Where blocks and sheets end depends only on which keys are equal, never on their
// hashes, the workers or timing. So neither does the order in which values are folded.
type tally[K comparable, V any] struct {
	n int
	// read fills keys and values with the rows from lo on.
	read func(keys []K, values []V, lo int)
	// combine is nil if there are no values.
	combine func(V, V) V
	// absorb does the work of read and combine for the rows from lo to hi, in one loop
	// whose look-ups overlap with its calls. That is nearly twice as quick.
	absorb func(t *table[K, V], lo, hi int)

	// The next four are for Group and Match.
	lookUps   int                                        // how many keys the caller is going to look up in the result
	entries   []uint16                                   // gets each row's entry in its sheet
	complete  func(totals []V)                           // sees a part's totals before they are written back
	writeBack func(values []V, ids []uint32, totals []V) // replaces a plain copy of the totals

	hasher[K]
	partBits int
	sheets   []*sheet[K, V] // nil for a short input
	failed   shim.Bool      // a block or a part has panicked, so the others need not finish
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

func (t *tally[K, V]) partOf(d digest) uint64 {
	return scramble(d.word, t.mask, t.factor) >> 32 >> ((32 - t.partBits) & 63)
}

func (t *tally[K, V]) runJob(opts []forkjoin.Option) (keys []K, totals []V) {
	inJob(opts, func(w *sched.Worker, grain int) { keys, totals = t.run(w, grain).contents() })
	return keys, totals
}

func blocksOf(n, grain int) sched.Blocks {
	count := mostBlocks
	if grain == 0 {
		count = max(1, min(n/shortBlock, fewBlocks), min(n/usualBlock, usualBlocks), min(n/longBlock, mostBlocks))
		count = 1 << (bits.Len(uint(count)) - 1) // shares out evenly among most numbers of workers
	}
	return sched.Blocks{N: n, Size: max(grain, (n-1)/count+1, 1)}
}

// run returns a table of all the keys. A short input needs no other. That of a long
// one has only its keys and totals.
func (t *tally[K, V]) run(w *sched.Worker, grain int) *table[K, V] {
	blocks := blocksOf(t.n, grain)
	t.hasher = newHasher[K]()
	if blocks.Count() <= 1 && t.n <= sheetKeys {
		ws := t.newWorkspace()
		ws.fillTable(w, 0, t.n, t.n+1)
		if t.complete != nil {
			t.complete(ws.table.totals[1 : 1+ws.table.count])
		}
		return &ws.table
	}
	t.partBits = bits.Len(uint(min(max(t.n/partRows, 4*w.Width()), 1<<mostPartBits))) - 1
	sheets := make([][]*sheet[K, V], blocks.Count())
	t.each(w, len(sheets), func(w *sched.Worker, ws *workspace[K, V], b int) {
		lo, hi := blocks.Bounds(b)
		sheets[b] = ws.sumUp(w, lo, hi)
	})
	t.sheets = slices.Concat(sheets...)
	t.each(w, 1<<t.partBits, func(_ *sched.Worker, ws *workspace[K, V], part int) { t.totalPart(ws, part) })
	return t.firsts(w)
}

// totalPart leaves the total of each key of a part in its first entry, and marks that entry.
func (t *tally[K, V]) totalPart(ws *workspace[K, V], part int) {
	entries := 0
	for _, s := range t.sheets {
		lo, hi := s.part(part)
		entries += hi - lo
		warm(s.keys[lo:hi])
		warm(s.values[lo:hi])
		warm(cut(s.digests, lo, hi))
	}
	ws.table.reset()
	ids := roomFor(&ws.ids, entries)
	for _, s := range t.sheets {
		lo, hi := s.part(part)
		ws.add(ids, s.keys[lo:hi], cut(s.digests, lo, hi), s.values[lo:hi])
		ids = ids[hi-lo:]
	}
	if t.failed.Load() {
		return
	}
	totals, writeBack := ws.table.totals, copyTotals[V]
	if t.complete != nil {
		t.complete(totals[1 : 1+ws.table.count])
		writeBack = t.writeBack
	}
	ids, next := ws.ids, uint32(1)
	for _, s := range t.sheets {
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
	each := sched.Blocks{N: len(t.sheets), Size: 1}
	starts := make([]int, len(t.sheets)+1)
	starts[0] = 1
	each.Each(w, func(i, _, _ int) { starts[i+1] = t.sheets[i].countFirsts() })
	end := accumulate(starts)
	keys, totals := sortkit.Uncleared[K](end), sortkit.Uncleared[V](end)
	clear(totals[:1])
	each.Each(w, func(i, _, _ int) { t.sheets[i].copyFirsts(keys[starts[i]:starts[i+1]], totals[starts[i]:starts[i+1]]) })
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
