package keyed

import (
	"math/bits"
	"slices"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

const (
	// Every block pays again for each of its keys, so blocks are few and long: the
	// more of them there are, the longer each must be.
	shortBlock, fewBlocks   = 1 << 15, 8
	usualBlock, usualBlocks = 1 << 16, 64
	longBlock, mostBlocks   = 1 << 18, 1024

	// A part is to have about partRows entries at most, so that its table stays in cache.
	partRows, mostPartBits = 1 << 15, 12
)

// A tally totals n rows, each a key and a value, by key. It takes three parallel steps.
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
	// fold adds each value, in order, to the total that its id names. It is nil if there are no values.
	fold func(totals []V, ids []uint32, values []V)

	// absorb does the work of read and fold for the rows from lo to hi, in one loop
	// whose look-ups overlap with its calls. It serves unless the rows were read ahead.
	absorb func(t *table[K, V], lo, hi int)

	// The next three are for Group, and are otherwise nil.
	entries   []uint16                                   // gets each row's entry in its sheet
	complete  func(totals []V)                           // sees a part's totals before they are written back
	writeBack func(values []V, ids []uint32, totals []V) // replaces a plain copy of the totals

	hasher[K]
	partBits int
	sheets   []*sheet[K, V]
	failed   shim.Bool // a block has panicked, so the others need not finish

	mu   shim.Mutex
	idle []*workspace[K, V] // under mu
}

// A workspace is the memory that a task reuses from the one before it.
type workspace[K comparable, V any] struct {
	table  table[K, V]
	rows   reader[K, V]
	ids    []uint32
	hashes []uint64
}

func (t *tally[K, V]) newWorkspace() *workspace[K, V] {
	ws := &workspace[K, V]{table: table[K, V]{tally: t}, rows: reader[K, V]{read: t.read, failed: &t.failed}}
	ws.table.grow(1)
	return ws
}

func (t *tally[K, V]) borrow() (ws *workspace[K, V]) {
	t.mu.Lock()
	if last := len(t.idle) - 1; last >= 0 {
		ws, t.idle = t.idle[last], t.idle[:last]
	}
	t.mu.Unlock()
	if ws == nil {
		return t.newWorkspace()
	}
	return ws
}

func (t *tally[K, V]) giveBack(ws *workspace[K, V]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.idle = append(t.idle, ws)
}

// roomFor makes a buffer n long, and returns it.
func roomFor[E any](buffer *[]E, n int) []E {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return *buffer
}

func (t *tally[K, V]) runJob(opts []forkjoin.Option) (keys []K, totals []V) {
	inJob(opts, func(w *sched.Worker, grain int) { keys, totals = t.run(w, grain) })
	return keys, totals
}

func blocksOf(n, grain int) sched.Blocks {
	count := mostBlocks
	if grain == 0 {
		count = max(1, min(n/shortBlock, fewBlocks), min(n/usualBlock, usualBlocks), min(n/longBlock, mostBlocks))
		count = 1 << (bits.Len(uint(count)) - 1) // shares out evenly among most numbers of workers
	}
	return sched.Blocks{N: n, Size: max(grain, (n-1)/count+1)}
}

func (t *tally[K, V]) run(w *sched.Worker, grain int) ([]K, []V) {
	if t.n == 0 {
		return []K{}, []V{}
	}
	t.hasher = newHasher[K]()
	blocks := blocksOf(t.n, grain)
	if blocks.Count() == 1 && t.n <= sheetKeys {
		return t.runShort(w)
	}
	t.partBits = bits.Len(uint(min(max(t.n/partRows, 4*w.Width()), 1<<mostPartBits))) - 1
	sheets := make([][]*sheet[K, V], blocks.Count())
	sortkit.Each(w, len(sheets), func(w *sched.Worker, b int) {
		finished := false
		defer func() {
			if !finished {
				t.failed.Store(true)
			}
		}()
		ws := t.borrow()
		lo, hi := blocks.Bounds(b)
		ws.rows.start(w, lo, hi, len(sheets))
		sheets[b], finished = t.sumUp(ws), true
		t.giveBack(ws)
	})
	t.sheets = slices.Concat(sheets...)
	sched.Blocks{N: 1 << t.partBits, Size: 1}.Each(w, func(part, _, _ int) { t.totalPart(part) })
	t.idle = nil
	return t.firsts(w)
}

// runShort totals all rows in one table.
func (t *tally[K, V]) runShort(w *sched.Worker) ([]K, []V) {
	ws := t.newWorkspace()
	ws.rows.start(w, 0, t.n, 1)
	t.fillTable(ws, t.n+1)
	end := 1 + ws.table.count
	keys, totals := ws.table.keys[1:end], ws.table.totals[1:end]
	if t.complete != nil {
		t.complete(totals)
	}
	return snug(keys), snug(totals)
}

// snug returns xs, or a copy if that frees much memory.
func snug[E any](xs []E) []E {
	if len(xs) < cap(xs)/2 {
		return slices.Clone(xs)
	}
	return slices.Clip(xs)
}

// totalPart leaves the total of each key of a part in its first entry, and marks that entry.
func (t *tally[K, V]) totalPart(part int) {
	entries := 0
	for _, s := range t.sheets {
		lo, hi := s.part(part)
		entries += hi - lo
		warm(s.keys[lo:hi])
		warm(s.values[lo:hi])
		warm(s.hashesIn(lo, hi))
	}
	if entries == 0 {
		return
	}
	ws := t.borrow()
	defer t.giveBack(ws)
	ws.table.reset()
	ids := roomFor(&ws.ids, entries)
	for _, s := range t.sheets {
		for lo, end := s.part(part); lo < end; lo += batch {
			hi := min(lo+batch, end)
			ws.table.add(ids[:hi-lo], s.keys[lo:hi], s.hashesIn(lo, hi), s.values[lo:hi])
			ids = ids[hi-lo:]
		}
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
		if t.fold != nil {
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
func (t *tally[K, V]) firsts(w *sched.Worker) ([]K, []V) {
	each := sched.Blocks{N: len(t.sheets), Size: 1}
	starts := make([]int, len(t.sheets)+1)
	each.Each(w, func(i, _, _ int) { starts[i+1] = t.sheets[i].countFirsts() })
	total := accumulate(starts)
	keys, totals := sortkit.Uncleared[K](total), sortkit.Uncleared[V](total)
	each.Each(w, func(i, _, _ int) { t.sheets[i].copyFirsts(keys[starts[i]:starts[i+1]], totals[starts[i]:starts[i+1]]) })
	return keys, totals
}

// accumulate replaces each count by the sum up to and including it, and returns the last.
func accumulate[N int | uint16](counts []N) (sum N) {
	for i, count := range counts {
		sum += count
		counts[i] = sum
	}
	return sum
}
