// Package cmpsort sorts and merges with a comparator, in parallel.
//
// A sort first looks for long runs, and merges them if they cover most of the
// input. What is left is sample-sorted: split into up to a thousand buckets in
// one pass, and so on down to ranges that fit in cache.
//
// A comparator such as cmp.Compare mispredicts a branch of its own on every
// other call, and no arrangement of the caller avoids that. So the sort guesses
// the answers where it can (see guide), and calls the comparator to confirm them.
//
// A nil *sched.Worker stands for serial work outside any job. A sort that is
// cancelled, or whose comparator panics or is inconsistent, ends and leaves a
// permutation of its input.
package cmpsort

import (
	"slices"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// ParallelMin is the length from which a sort repays starting a job.
const ParallelMin = 1 << 13

// Below these lengths, package slices is done before a buffer has paid for itself.
const (
	unstableMin = 1 << 11
	stableMin   = 1 << 8
)

// Stability says whether equal elements must keep their order.
type Stability bool

// The kinds of sort.
const (
	Unstable Stability = false
	Stable   Stability = true
)

// Sort sorts xs. If xs is shorter than ParallelMin, w should be nil unless cmp is
// [Costly].
func Sort[E any](w *sched.Worker, xs []E, cmp func(a, b E) int, stability Stability) {
	switch {
	case w == nil && stability == Unstable && len(xs) < unstableMin:
		slices.SortFunc(xs, cmp)
	case w == nil && len(xs) < stableMin:
		slices.SortStableFunc(xs, cmp)
	default:
		sortLarge(w, xs, cmp, stability)
	}
}

func sortLarge[E any](w *sched.Worker, xs []E, cmp func(a, b E) int, stability Stability) {
	runs := FindRuns(w, xs, cmp)
	if runs == nil {
		return
	}
	s := &sorter[E]{sortkit.NewBuffer(xs), cmp, fieldsOf[E](), stability == Stable}
	sortRange := func(w *sched.Worker, lo, hi int) { s.sampleSort(w, lo, hi, nil) }
	if w != nil && len(xs) < ParallelMin {
		sortRange = s.sortCostly
	}
	MergeRuns(w, s.buf, runs, cmp, sortRange)
}

// A sorter holds what the tasks of one sort share.
type sorter[E any] struct {
	buf    *sortkit.Buffer[E]
	cmp    func(a, b E) int
	fields []field
	stable bool
}

// isNegative returns 1 or 0 without a branch. It is generic because the loops that
// call it are compiled in the user's package, where a plain function of this one
// is not inlined.
func isNegative[T int](c T) int {
	return int(uint64(c) >> 63)
}
