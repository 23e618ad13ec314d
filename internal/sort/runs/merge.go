package runs

import (
	"sort"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Merge merges the sorted a and b into dst, which must be exactly as long as both,
// unless it is cancelled. Among equal elements, those of a come first. A task writes
// at most block of them.
func Merge[E any](w *sched.Worker, dst, a, b []E, block int, order Order[E]) {
	switch {
	case sortkit.Cancelled(w):
	case w == nil || len(dst) <= block:
		order.merge(dst, a, b)
	default:
		half := len(dst) / 2
		i, j := split(a, b, half, order)
		sched.Do(w,
			func(w *sched.Worker) { Merge(w, dst[:half], a[:i], b[:j], block, order) },
			func(w *sched.Worker) { Merge(w, dst[half:], a[i:], b[j:], block, order) })
	}
}

// MergeAdjacent is [Merge] for the two non-empty sides of mid in buf.
func MergeAdjacent[E any](w *sched.Worker, buf sortkit.Buffer[E], mid, block int, order Order[E]) {
	a, b := buf.Items[:mid], buf.Items[mid:]
	if sortkit.Cancelled(w) || !order.less(b[0], a[mid-1]) {
		return
	}
	// The two ends that are already where they belong need not move.
	i := gallop(mid-1, func(i int) bool { return order.less(b[0], a[i]) })
	j := 1 + gallop(len(b)-1, func(j int) bool { return !order.less(b[j+1], a[mid-1]) })
	buf = buf.Slice(i, mid+j)
	if mergeToSpare(w, buf, a[i:], b[:j], block, order); !sortkit.Cancelled(w) {
		buf.Commit(w)
	}
}

// mergeToSpare is [Merge] into the spare slots of buf, which lie in separate blocks.
func mergeToSpare[E any](w *sched.Worker, buf sortkit.Buffer[E], a, b []E, block int, order Order[E]) {
	switch mid := buf.Middle(); {
	case sortkit.Cancelled(w):
	case mid == 0:
		Merge(w, buf.Spare(), a, b, block, order)
	default:
		i, j := split(a, b, mid, order)
		sortkit.Both(w,
			func(w *sched.Worker) { mergeToSpare(w, buf.Slice(0, mid), a[:i], b[:j], block, order) },
			func(w *sched.Worker) { mergeToSpare(w, buf.Slice(mid, len(buf.Items)), a[i:], b[j:], block, order) })
	}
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
