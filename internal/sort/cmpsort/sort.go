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
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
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
	sortRest := func(w *sched.Worker, buf *sortkit.Buffer[E], lo, hi int) {
		if hi-lo < guessMin && len(xs) >= ParallelMin {
			runs.SortSmall(xs[lo:hi], cmp)
			return
		}
		s := &sorter[E]{buf, cmp, fieldsOf[E](), stability == Stable}
		if w != nil && len(xs) < ParallelMin {
			s.sortCostly(w, lo, hi)
		} else if g := s.guess(w, xs[lo:hi], nil); s.sortsInPlace(g) {
			s.quickSort(w, lo, hi, g)
		} else {
			s.sampleSort(w, lo, hi, g)
		}
	}
	if buf := sortkit.NewBuffer(xs); stability == Stable {
		runs.Sort(w, buf, 0, len(xs), runs.Func[E](cmp), sortRest)
	} else {
		runs.SortUnstable(w, buf, 0, len(xs), runs.Func[E](cmp), sortRest)
	}
}

// A sorter holds what the tasks of one sort share.
type sorter[E any] struct {
	buf    *sortkit.Buffer[E]
	cmp    func(a, b E) int
	fields []field
	stable bool
}
