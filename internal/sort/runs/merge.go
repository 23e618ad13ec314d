package runs

import (
	"sort"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Merge merges the sorted a and b into dst, which must be exactly as long as both.
// Among equal elements, those of a come first. A task writes at most block of them.
func Merge[E any](w *sched.Worker, dst, a, b []E, block int, order Order[E]) {
	if w == nil || len(dst) <= block {
		order.merge(dst, a, b)
		return
	}
	half := len(dst) / 2
	i, j := split(a, b, half, order)
	sched.Do(w,
		func(w *sched.Worker) { Merge(w, dst[:half], a[:i], b[:j], block, order) },
		func(w *sched.Worker) { Merge(w, dst[half:], a[i:], b[j:], block, order) })
}

// MergeAdjacent merges the sorted, non-empty ranges lo…mid and mid…hi of buf.Items.
func MergeAdjacent[E any](w *sched.Worker, buf *sortkit.Buffer[E], lo, mid, hi int, order Order[E]) {
	xs := buf.Items
	if sortkit.Cancelled(w) || !order.less(xs[mid], xs[mid-1]) {
		return
	}
	// The two ends that are already where they belong need not move.
	lo += gallop(mid-1-lo, func(i int) bool { return order.less(xs[mid], xs[lo+i]) })
	hi = mid + 1 + gallop(hi-mid-1, func(i int) bool { return !order.less(xs[mid+1+i], xs[mid-1]) })
	mergeToSpare(w, buf, lo, xs[lo:mid], xs[mid:hi], order)
	if !sortkit.Cancelled(w) {
		buf.Commit(w, lo, hi)
	}
}

// mergeToSpare merges a and b into buf's spare slots from lo on, unless cancelled.
func mergeToSpare[E any](w *sched.Worker, buf *sortkit.Buffer[E], lo int, a, b []E, order Order[E]) {
	if sortkit.Cancelled(w) {
		return
	}
	hi := lo + len(a) + len(b)
	mid := buf.Middle(lo, hi)
	if mid == lo {
		order.merge(buf.Spare(lo, hi), a, b)
		return
	}
	i, j := split(a, b, mid-lo, order)
	sortkit.Halves(w, lo, mid, hi, func(w *sched.Worker, from, _ int) {
		if from == lo {
			mergeToSpare(w, buf, lo, a[:i], b[:j], order)
		} else {
			mergeToSpare(w, buf, mid, a[i:], b[j:], order)
		}
	})
}

// split returns how many of the merge's first n elements come from a and from b.
// They add up to n whatever the order answers.
func split[E any](a, b []E, n int, order Order[E]) (i, j int) {
	least := max(0, n-len(b))
	i = least + sort.Search(min(n, len(a))-least, func(k int) bool { return order.less(b[n-least-k-1], a[least+k]) })
	return i, n - i
}

// gallop is [sort.Search], but quick when the answer is small.
func gallop(n int, reached func(i int) bool) int {
	lo, step := 0, 1
	for step <= n-lo && !reached(lo+step-1) {
		lo += step
		step *= 2
	}
	return lo + sort.Search(min(step-1, n-lo), func(i int) bool { return reached(lo + i) })
}

// copyStretch goes on with a merge for as long as its elements come from one
// side, and returns what is left to do.
func copyStretch[E any](dst, a, b []E, fromB bool, compare func(a, b E) int) (restDst, restA, restB []E) {
	if len(a) == 0 || len(b) == 0 {
		return dst, a, b
	}
	if fromB {
		n := copy(dst, b[:gallop(len(b), func(i int) bool { return compare(b[i], a[0]) >= 0 })])
		return dst[n:], a, b[n:]
	}
	n := copy(dst, a[:gallop(len(a), func(i int) bool { return compare(b[0], a[i]) < 0 })])
	return dst[n:], a[n:], b
}
