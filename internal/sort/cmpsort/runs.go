package cmpsort

import (
	"math"
	"slices"
	"sort"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// scanBlock is the number of elements that one task searches for runs.
const scanBlock = 1 << 14

type direction uint8

const (
	unsorted direction = iota
	ascending
	descending // strictly, so that reversing it is stable
)

// A Run is a range of the input and what is known about its order.
type Run struct {
	lo, hi int
	dir    direction
}

// FindRuns divides xs into ascending, descending and unsorted ranges, for
// MergeRuns. If that is all it takes to sort xs, it does so and returns nil.
// It costs next to nothing on input without long runs.
func FindRuns[E any](w *sched.Worker, xs []E, cmp func(a, b E) int) []Run {
	minRun := max(24, int(math.Sqrt(float64(len(xs))))/16)
	var few [4]Run // so that a short sorted input allocates nothing
	runs := few[:0]
	if len(xs) <= scanBlock {
		runs = scan(runs, xs, 0, minRun, cmp)
	} else {
		runs = scanBlocks(w, xs, minRun, cmp)
	}

	ordered := 0
	for _, r := range runs {
		if r.dir != unsorted {
			ordered += r.hi - r.lo
		}
	}
	switch {
	case ordered < len(xs)/2:
		return []Run{{0, len(xs), unsorted}}
	case ordered < len(xs) || len(runs) > 1:
		return slices.Clone(runs)
	case len(runs) == 1 && runs[0].dir == descending:
		sortkit.Reverse(w, xs)
	}
	return nil
}

// scanBlocks scans in parallel, and joins the runs that continue across blocks.
func scanBlocks[E any](w *sched.Worker, xs []E, minRun int, cmp func(a, b E) int) []Run {
	blocks := make([][]Run, (len(xs)+scanBlock-1)/scanBlock)
	seams := make([]direction, len(blocks)) // of the step into each block
	sortkit.Each(w, len(blocks), func(w *sched.Worker, i int) {
		lo, hi := i*scanBlock, min(len(xs), (i+1)*scanBlock)
		if sortkit.Cancelled(w) {
			blocks[i] = []Run{{lo, hi, unsorted}}
			return
		}
		blocks[i] = scan(nil, xs[:hi], lo, minRun, cmp)
		if i > 0 && blocks[i][0].dir != unsorted {
			seams[i] = directionAt(xs, lo, cmp)
		}
	})
	runs := blocks[0]
	for i, block := range blocks[1:] {
		last, next := &runs[len(runs)-1], block[0]
		if last.dir == next.dir && next.dir == seams[i+1] {
			last.hi, block = next.hi, block[1:]
		}
		runs = append(runs, block...)
	}
	return runs
}

// scan appends the runs of xs[lo:]. Where it finds a short one it skips ahead.
func scan[E any](runs []Run, xs []E, lo, minRun int, cmp func(a, b E) int) []Run {
	for lo < len(xs) {
		hi, dir := runAt(xs, lo, cmp)
		if hi-lo < minRun && hi < len(xs) {
			hi, dir = min(lo+minRun, len(xs)), unsorted
		}
		if last := len(runs) - 1; dir == unsorted && last >= 0 && runs[last].dir == unsorted {
			runs[last].hi = hi
		} else {
			runs = append(runs, Run{lo, hi, dir})
		}
		lo = hi
	}
	return runs
}

// runAt returns the end and direction of the run that starts at lo.
func runAt[E any](xs []E, lo int, cmp func(a, b E) int) (hi int, dir direction) {
	if lo+1 == len(xs) {
		return len(xs), ascending
	}
	hi, dir = lo+2, directionAt(xs, lo+1, cmp)
	if dir == descending {
		for hi < len(xs) && cmp(xs[hi], xs[hi-1]) < 0 {
			hi++
		}
	} else {
		for hi < len(xs) && cmp(xs[hi], xs[hi-1]) >= 0 {
			hi++
		}
	}
	return hi, dir
}

// directionAt returns the direction of the step from xs[i-1] to xs[i].
func directionAt[E any](xs []E, i int, cmp func(a, b E) int) direction {
	if cmp(xs[i], xs[i-1]) < 0 {
		return descending
	}
	return ascending
}

// MergeRuns finishes the sort that FindRuns began on buf.Items. It calls
// sortRange for the unsorted ranges, and is stable if that is.
func MergeRuns[E any](w *sched.Worker, buf *sortkit.Buffer[E], runs []Run, cmp func(a, b E) int, sortRange func(w *sched.Worker, lo, hi int)) {
	lo, hi := runs[0].lo, runs[len(runs)-1].hi
	if len(runs) == 1 {
		switch runs[0].dir {
		case unsorted:
			sortRange(w, lo, hi)
		case descending:
			sortkit.Reverse(w, buf.Items[lo:hi])
		}
		return
	}
	// Cutting nearest the middle element keeps long runs near the root, where they
	// take part in few merges.
	cut := 1 + sort.Search(len(runs)-2, func(i int) bool {
		r := runs[i+1]
		return r.lo+(r.hi-r.lo)/2 > lo+(hi-lo)/2
	})
	if w == nil || hi-lo < ParallelMin {
		MergeRuns(w, buf, runs[:cut], cmp, sortRange)
		MergeRuns(w, buf, runs[cut:], cmp, sortRange)
	} else {
		sched.Do(w,
			func(w *sched.Worker) { MergeRuns(w, buf, runs[:cut], cmp, sortRange) },
			func(w *sched.Worker) { MergeRuns(w, buf, runs[cut:], cmp, sortRange) })
	}
	mergeAdjacent(w, buf, lo, runs[cut].lo, hi, cmp)
}

// MergeSort sorts the range lo…hi of buf.Items stably, with O(n log n)
// comparisons on any input. Sorts fall back on it when they make poor progress.
func MergeSort[E any](w *sched.Worker, buf *sortkit.Buffer[E], lo, hi int, cmp func(a, b E) int) {
	runs := make([]Run, 0, (hi-lo)/smallMax+1)
	for at := lo; at < hi; at += smallMax {
		runs = append(runs, Run{at, min(at+smallMax, hi), unsorted})
	}
	MergeRuns(w, buf, runs, cmp, func(w *sched.Worker, lo, hi int) {
		if !sortkit.Cancelled(w) {
			sortSmall(buf.Items[lo:hi], cmp)
		}
	})
}
