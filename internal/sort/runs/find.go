package runs

import (
	"slices"
	"sort"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

type direction uint8

const (
	unsorted direction = iota
	rising
	falling
)

// A run is a range of the input and what is known about its order.
type run struct {
	lo, hi int
	dir    direction
}

func (r run) len() int { return r.hi - r.lo }

// needsCopy reports whether sorting r would take spare slots.
func (r run) needsCopy() bool { return r.dir == unsorted && r.len() > sortkit.MaxWords }

// A RangeSort sorts the range lo…hi of buf.Items.
type RangeSort[E any] func(w *sched.Worker, buf *sortkit.Buffer[E], lo, hi int)

// A Method sorts what has no long runs.
type Method[E any] struct {
	Sort RangeSort[E]
	// IsQuick reports whether Sort costs xs only a few comparisons an element, and so
	// less than several rounds of merging.
	IsQuick func(xs []E) bool
}

// Sort sorts the range lo…hi of buf.Items by merging its long runs, or weaving
// them. It leaves what lies between them to rest, and is stable if that and the order are.
// It costs next to nothing on input without long runs.
func Sort[E any](w *sched.Worker, buf *sortkit.Buffer[E], lo, hi int, order Order[E], rest Method[E]) {
	switch runs := find(w, buf.Items[:hi], lo, order); {
	case !interleave(buf.Items, runs, order) || !rest.IsQuick(buf.Items[lo:hi]):
		bufferedMerger(buf, order, rest.Sort).sort(w, runs)
	case w != nil && len(runs) <= sortkit.Batch && !slices.ContainsFunc(runs, run.needsCopy):
		weave(w, buf.Items[:hi], runs, order, rest.Sort)
	default:
		rest.Sort(w, buf, lo, hi)
	}
}

// isSorted reports whether xs is sorted. It reports false if w's job is cancelled.
func isSorted[E any](w *sched.Worker, xs []E, order Order[E]) bool {
	var falls shim.Bool
	steps := sched.Blocks{N: max(0, len(xs)-1), Size: Block}
	sortkit.Each(w, steps.Count(), func(w *sched.Worker, b int) {
		if lo, hi := steps.Bounds(b); !falls.Load() && !sortkit.Cancelled(w) {
			if n, dir := order.firstRun(xs[lo : hi+1]); n <= hi-lo || dir == falling {
				falls.Store(true)
			}
		}
	})
	return !falls.Load() && !sortkit.Cancelled(w)
}

// find divides the non-empty xs[lo:] into runs, or into one unsorted range if long
// runs would cover under half of it.
func find[E any](w *sched.Worker, xs []E, lo int, order Order[E]) (runs []run) {
	n := len(xs) - lo
	if n <= Block {
		runs = scan(xs, lo, order)
	} else {
		runs = scanBlocks(w, xs, lo, order)
	}
	ordered := 0
	for _, r := range runs {
		if r.dir != unsorted {
			ordered += r.len()
		}
	}
	if ordered < n/2 {
		return append(runs[:0], run{lo, len(xs), unsorted})
	}
	return runs
}

// scanBlocks scans in parallel. Each block begins with the last element of the one
// before, so runs of one direction that meet there are one run.
func scanBlocks[E any](w *sched.Worker, xs []E, lo int, order Order[E]) []run {
	steps := sched.Blocks{N: len(xs) - lo - 1, Size: Block}
	found := make([][]run, steps.Count())
	sortkit.Each(w, len(found), func(w *sched.Worker, b int) {
		if from, to := steps.Bounds(b); sortkit.Cancelled(w) {
			found[b] = []run{{lo + from, lo + to + 1, unsorted}}
		} else {
			found[b] = scan(xs[:lo+to+1], lo+from, order)
		}
	})
	runs := slices.Grow(found[0], len(found))
	for _, block := range found[1:] {
		if last := &runs[len(runs)-1]; last.dir == block[0].dir {
			last.hi, block = block[0].hi, block[1:]
		} else {
			block[0].lo++
		}
		runs = append(runs, block...)
	}
	return runs
}

// scan returns the runs of xs[lo:]. Where it finds a short one it skips ahead, and
// the further the longer it has found nothing.
func scan[E any](xs []E, lo int, order Order[E]) (runs []run) {
	for lo < len(xs) {
		n, dir := order.firstRun(xs[lo:])
		switch last := len(runs) - 1; {
		case n >= minRun || lo+n == len(xs):
			runs = append(runs, run{lo, lo + n, dir})
		case last >= 0 && runs[last].dir == unsorted:
			runs[last].hi = lo + min(minRun+runs[last].len()/skipShare, len(xs)-lo)
		default:
			runs = append(runs, run{lo, lo + min(minRun, len(xs)-lo), unsorted})
		}
		lo = runs[len(runs)-1].hi
	}
	return runs
}

// A runMerger says how to sort the unsorted ranges of xs, and to merge two neighbours.
type runMerger[E any] struct {
	xs       []E
	sortRest func(w *sched.Worker, lo, hi int)
	merge    func(w *sched.Worker, lo, mid, hi int)
}

func bufferedMerger[E any](buf *sortkit.Buffer[E], order Order[E], sortRest RangeSort[E]) *runMerger[E] {
	return &runMerger[E]{
		buf.Items,
		func(w *sched.Worker, lo, hi int) { sortRest(w, buf, lo, hi) },
		func(w *sched.Worker, lo, mid, hi int) { MergeAdjacent(w, buf, lo, mid, hi, order) },
	}
}

func (m *runMerger[E]) sort(w *sched.Worker, runs []run) {
	lo, hi := runs[0].lo, runs[len(runs)-1].hi
	if len(runs) == 1 {
		switch runs[0].dir {
		case unsorted:
			m.sortRest(w, lo, hi)
		case falling:
			sortkit.Reverse(w, m.xs[lo:hi])
		}
		return
	}
	// Cutting nearest the middle element keeps long runs near the root, where they
	// take part in few merges.
	cut := 1 + sort.Search(len(runs)-2, func(i int) bool { return runs[i+1].lo+runs[i+1].len()/2 > lo+(hi-lo)/2 })
	if w == nil || hi-lo < sortkit.MinBlock {
		m.sort(w, runs[:cut])
		m.sort(w, runs[cut:])
	} else {
		sched.Do(w, func(w *sched.Worker) { m.sort(w, runs[:cut]) }, func(w *sched.Worker) { m.sort(w, runs[cut:]) })
	}
	m.merge(w, lo, runs[cut].lo, hi)
}
