// Package cmpsort sorts with a comparator, in parallel. It only ever asks whether
// the comparator's result is negative.
//
// Package runs first uses what order the input has. What is left is sample-sorted:
// split into up to a thousand buckets in one pass, and so on down to ranges that
// fit in cache. An unstable sort by a number field is a quicksort in place instead.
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
	"math/bits"
	"slices"
	"unsafe"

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

// Sort sorts xs. If xs is shorter than [sortkit.ParallelMin], w should be nil unless cmp is
// [Costly].
func Sort[E any](w *sched.Worker, xs []E, cmp func(a, b E) int, stability Stability) {
	switch {
	case w == nil && stability == Unstable && len(xs) < unstableMin:
		slices.SortFunc(xs, cmp)
	case w == nil && len(xs) < sortkit.Batch:
		slices.SortStableFunc(xs, cmp)
	case w == nil && stability == Stable && runs.Mend(xs, xs, runs.Func[E](cmp), nil):
	default:
		s := &sorter[E]{cmp: cmp, stability: stability, costly: w != nil && len(xs) < sortkit.ParallelMin, share: sortkit.Share(w, xs)}
		if stability == Stable {
			runs.Sort(w, sortkit.NewBuffer(xs), runs.Func[E](cmp), s)
		} else {
			runs.SortUnstable(w, sortkit.NewBuffer(xs), runs.Func[E](cmp), s)
		}
	}
}

// A sorter is the [runs.Method] of a comparator.
type sorter[E any] struct {
	cmp       func(a, b E) int
	stability Stability
	costly    bool // the input is short, and has a job only because cmp is slow
	lopsided  bool // a quicksort has split the range badly, and must not try again
	share     int  // see [sortkit.Share]
}

func (s *sorter[E]) IsQuick(xs []E) bool { return s.guess(nil, xs, nil) != nil }

func (s *sorter[E]) Sort(w *sched.Worker, buf sortkit.Buffer[E]) {
	switch g := s.guess(w, buf.Items, nil); {
	case s.costly:
		if g == nil || !sortByGuide(buf.Items, g, s.cmp) {
			runs.SortSmallInTasks(w, buf.Items, costlyBlock, s.cmp)
		}
	case s.stability == Unstable && !s.lopsided && g != nil && g.isNumber() && unsafe.Sizeof(buf.Items[0]) <= inPlaceMax:
		s.quickSort(w, buf, g)
	default:
		s.sampleSort(w, buf, g)
	}
}

// Costly reports whether cmp is so slow that xs, though shorter than sortkit.ParallelMin,
// repays a job.
func Costly[E any](xs []E, cmp func(a, b E) int) bool {
	n := len(xs)
	return n >= sortkit.TimedMin && sortkit.Costly(n*(bits.Len(uint(n))-1), func() {
		for i := range sortkit.TimedCalls {
			cmp(xs[i+1], xs[i])
		}
	})
}
