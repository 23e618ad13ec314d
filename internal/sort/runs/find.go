package runs

import (
	"slices"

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

// isSorted reports whether xs is sorted. It reports false if w's job is cancelled.
func isSorted[E any](w *sched.Worker, xs []E, order Order[E]) bool {
	var falls shim.Bool
	steps := sched.Blocks{N: max(0, len(xs)-1), Size: Block}
	sortkit.Each(w, steps.Count(), func(w *sched.Worker, b int) {
		if lo, hi := steps.Bounds(b); !falls.Load() && !sortkit.Cancelled(w) && order.sortedPrefix(xs[lo:hi+1]) <= hi-lo {
			falls.Store(true)
		}
	})
	return !falls.Load() && !sortkit.Cancelled(w)
}

// find divides the non-empty xs into runs, or into one unsorted range if long runs
// would cover too little of it.
func find[E any](w *sched.Worker, xs []E, order Order[E]) (runs []run) {
	if len(xs) <= Block { // through scanBlocks, short slices take up to 1.1 times as long
		runs = scan(xs, 0, order)
	} else {
		runs = scanBlocks(w, xs, order)
	}
	ordered := 0
	for _, r := range runs {
		if r.dir != unsorted {
			ordered += r.len()
		}
	}
	if ordered < len(xs)/orderedShare {
		return append(runs[:0], run{0, len(xs), unsorted})
	}
	return runs
}

// scanBlocks scans in parallel. Each block begins with the last element of the one
// before, so runs of one direction that meet there are one run.
func scanBlocks[E any](w *sched.Worker, xs []E, order Order[E]) []run {
	steps := sched.Blocks{N: len(xs) - 1, Size: Block}
	found := make([][]run, steps.Count())
	sortkit.Each(w, len(found), func(w *sched.Worker, b int) {
		if lo, hi := steps.Bounds(b); sortkit.Cancelled(w) {
			found[b] = []run{{lo, hi + 1, unsorted}}
		} else {
			found[b] = scan(xs[:hi+1], lo, order)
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
