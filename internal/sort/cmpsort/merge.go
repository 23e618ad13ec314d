package cmpsort

import (
	"cmp"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// MergeBlock is the most elements that one task of Merge or MergeFunc writes.
const MergeBlock = 1 << 14

// streak is the number of elements in a row from one side after which a merge
// searches for the end of the stretch instead of stepping to it.
const streak = 8

// MergeFunc merges the sorted a and b into dst, which must be exactly as long as
// both. Among equal elements, those of a come first.
func MergeFunc[E any](w *sched.Worker, dst, a, b []E, compare func(a, b E) int) {
	mergeBlocks(w, dst, a, b, MergeBlock, compare, mergeSerial[E])
}

// Merge is MergeFunc with cmp.Compare, inlined.
func Merge[E cmp.Ordered](w *sched.Worker, dst, a, b []E) {
	mergeBlocks(w, dst, a, b, MergeBlock, cmp.Compare[E], mergeOrdered[E])
}

func mergeBlocks[E any](w *sched.Worker, dst, a, b []E, block int, compare func(a, b E) int, serial func(dst, a, b []E, compare func(a, b E) int)) {
	if w == nil || len(dst) <= block {
		serial(dst, a, b, compare)
		return
	}
	half := len(dst) / 2
	i, j := split(a, b, half, compare)
	sched.Do(w,
		func(w *sched.Worker) { mergeBlocks(w, dst[:half], a[:i], b[:j], block, compare, serial) },
		func(w *sched.Worker) { mergeBlocks(w, dst[half:], a[i:], b[j:], block, compare, serial) })
}

// mergeAdjacent merges the sorted ranges lo…mid and mid…hi of buf.Items.
func mergeAdjacent[E any](w *sched.Worker, buf *sortkit.Buffer[E], lo, mid, hi int, compare func(a, b E) int) {
	xs := buf.Items
	if sortkit.Cancelled(w) || compare(xs[mid], xs[mid-1]) >= 0 {
		return
	}
	// The two ends that are already in place need not move.
	lo += gallop(xs[lo:mid-1], &xs[mid], 1, compare)
	hi = mid + 1 + gallop(xs[mid+1:hi], &xs[mid-1], 0, compare)
	mergeToSpare(w, buf, lo, xs[lo:mid], xs[mid:hi], compare)
	if !sortkit.Cancelled(w) {
		buf.Commit(w, lo, hi)
	}
}

// mergeToSpare merges a and b into buf's spare places from lo on, unless cancelled.
func mergeToSpare[E any](w *sched.Worker, buf *sortkit.Buffer[E], lo int, a, b []E, compare func(a, b E) int) {
	if sortkit.Cancelled(w) {
		return
	}
	hi := lo + len(a) + len(b)
	chunks := buf.Chunks(lo, hi)
	if chunks == 1 {
		MergeFunc(w, buf.Spare(lo, hi), a, b, compare)
		return
	}
	mid, _ := buf.Chunk(lo, hi, chunks/2)
	i, j := split(a, b, mid-lo, compare)
	sortkit.Each(w, 2, func(w *sched.Worker, half int) {
		if half == 0 {
			mergeToSpare(w, buf, lo, a[:i], b[:j], compare)
		} else {
			mergeToSpare(w, buf, mid, a[i:], b[j:], compare)
		}
	})
}

// split returns how many of the merge's first n elements come from a and from b.
// They add up to n whatever compare answers.
func split[E any](a, b []E, n int, compare func(a, b E) int) (i, j int) {
	lo, hi := max(0, n-len(b)), min(n, len(a))
	for lo < hi {
		mid := lo + (hi-lo)/2
		if compare(b[n-mid-1], a[mid]) < 0 {
			hi = mid
		} else {
			lo = mid + 1
		}
	}
	return lo, n - lo
}

// gallop returns how many leading elements of xs compare to key below limit: 0
// counts the smaller ones, and 1 the equal ones too. It is quick when they are few.
func gallop[E any](xs []E, key *E, limit int, compare func(a, b E) int) int {
	lo, step := 0, 1
	for step <= len(xs)-lo && compare(xs[lo+step-1], *key) < limit {
		lo += step
		step *= 2
	}
	for hi := lo + min(step-1, len(xs)-lo); lo < hi; {
		mid := lo + (hi-lo)/2
		if compare(xs[mid], *key) < limit {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

func mergeSerial[E any](dst, a, b []E, compare func(a, b E) int) {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		fromB := j
		for end := i + j + streak; i+j < end && i < len(a) && j < len(b); {
			heads := [2]*E{&a[i], &b[j]}
			side := isNegative(compare(b[j], a[i]))
			dst[i+j] = *heads[side]
			i, j = i+1-side, j+side
		}
		if fromB = j - fromB; fromB%streak == 0 {
			i, j = copyStretch(dst, a, b, i, j, fromB != 0, compare)
		}
	}
	copy(dst[i+j:], a[i:])
	copy(dst[len(a)+j:], b[j:])
}

func mergeOrdered[E cmp.Ordered](dst, a, b []E, compare func(a, b E) int) {
	i, j := 0, 0
	for i+streak <= len(a) && j+streak <= len(b) {
		fromB := j
		for range streak {
			x, y, side := a[i], b[j], 0
			if cmp.Less(y, x) {
				side = 1
			}
			heads := [2]E{x, y}
			dst[i+j] = heads[side]
			i, j = i+1-side, j+side
		}
		if fromB = j - fromB; fromB%streak == 0 {
			i, j = copyStretch(dst, a, b, i, j, fromB != 0, compare)
		}
	}
	mergeSerial(dst[i+j:], a[i:], b[j:], compare)
}

// copyStretch goes on with a merge that has reached a[i] and b[j], for as long
// as its elements come from the given side.
func copyStretch[E any](dst, a, b []E, i, j int, fromB bool, compare func(a, b E) int) (int, int) {
	switch {
	case i == len(a) || j == len(b):
	case fromB:
		j += copy(dst[i+j:], b[j:j+gallop(b[j:], &a[i], 0, compare)])
	default:
		i += copy(dst[i+j:], a[i:i+gallop(a[i:], &b[j], 1, compare)])
	}
	return i, j
}
