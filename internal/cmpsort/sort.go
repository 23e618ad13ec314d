// Package cmpsort sorts and merges with a comparator, in parallel.
//
// A sort first looks for long runs, and merges them if they cover most of the
// input. What is left is sample-sorted: split into up to a thousand buckets in
// one pass, and so on down to ranges that fit in cache.
//
// A comparator such as cmp.Compare mispredicts a branch of its own on every
// other call, and no arrangement of the caller avoids that. So the sort guesses
// the answers where it can (see field), and calls the comparator to confirm them.
//
// A nil *sched.Worker stands for serial work outside any job. A sort that is
// cancelled, or whose comparator panics or is inconsistent, ends and leaves a
// permutation of its input.
package cmpsort

import (
	"slices"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sortkit"
)

// ParallelMin is the length from which a sort repays starting a job.
const ParallelMin = 1 << 13

// Below these lengths, package slices is done before a buffer has paid for itself.
const (
	unstableMin = 1 << 11
	stableMin   = 1 << 8
)

// Sort sorts xs, in any order among equal elements.
func Sort[E any](w *sched.Worker, xs []E, cmp func(a, b E) int) {
	if len(xs) < unstableMin {
		slices.SortFunc(xs, cmp)
		return
	}
	sortLarge(w, xs, cmp, false)
}

// SortStable sorts xs, keeping the order of equal elements.
func SortStable[E any](w *sched.Worker, xs []E, cmp func(a, b E) int) {
	if len(xs) < stableMin {
		slices.SortStableFunc(xs, cmp)
		return
	}
	sortLarge(w, xs, cmp, true)
}

func sortLarge[E any](w *sched.Worker, xs []E, cmp func(a, b E) int, stable bool) {
	if runs := FindRuns(w, xs, cmp); runs != nil {
		s := &sorter[E]{sortkit.NewBuffer(xs), cmp, fieldsOf[E](), stable}
		MergeRuns(w, s.buf, runs, cmp, s.sampleSort)
	}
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
