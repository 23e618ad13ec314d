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
	"reflect"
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
	case stability == Stable:
		runs.Sort(w, sortkit.NewBuffer(xs), 0, len(xs), runs.Func[E](cmp), sorter[E]{cmp: cmp, stable: true}.method())
	default:
		runs.SortUnstable(w, sortkit.NewBuffer(xs), 0, len(xs), runs.Func[E](cmp), sorter[E]{cmp: cmp}.method())
	}
}

// A sorter holds what the tasks of one sort share.
type sorter[E any] struct {
	buf      *sortkit.Buffer[E]
	cmp      func(a, b E) int
	stable   bool
	lopsided bool // a quicksort has split the range badly, and must not try again
}

func (s sorter[E]) method() runs.Method[E] {
	return runs.Method[E]{Sort: s.sort, IsQuick: func(xs []E) bool { return s.guess(nil, xs, nil) != nil }}
}

// sort picks the method for a range without long runs.
func (s sorter[E]) sort(w *sched.Worker, buf *sortkit.Buffer[E], lo, hi int) {
	s.buf = buf
	xs := s.buf.Items[lo:hi]
	g := s.guess(w, xs, nil)
	switch {
	case w != nil && len(s.buf.Items) < sortkit.ParallelMin:
		// The comparator is costly, and a merge sort makes nearly the fewest calls.
		if g == nil || !sortByGuide(xs, g, s.cmp) {
			sortkit.Permute(xs, runs.OrderInTasks(w, xs, costlyBlock, s.cmp))
		}
	case !s.stable && !s.lopsided && g != nil && g.kind != reflect.String && len(g.leads) == 0 && unsafe.Sizeof(xs[0]) <= inPlaceMax:
		s.quickSort(w, lo, hi, g)
	default:
		s.sampleSort(w, lo, hi, g)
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
