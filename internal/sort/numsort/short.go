package numsort

import (
	"math/bits"

	"github.com/magpie/magpie/internal/sort/numsort/vector"
)

const (
	insertionMax = 31 // one less than a power of two, so an OR of lengths can be compared with it
	// The scratch space of a short sort is on the stack, where it is cleared on
	// every call; the smaller size spares small inputs most of that. Both are powers
	// of two, as is the most buckets that radixSort makes.
	smallScratch = 256
	largeScratch = 4096
)

// sortShort sorts xs, whose type has no vector code, and returns true unless
// xs is too long.
func sortShort[E integer](xs []E) bool {
	switch {
	case len(xs) <= insertionMax:
		settle(xs)
	case len(xs) <= smallScratch:
		sortWithSmallScratch(xs)
	case len(xs) <= largeScratch:
		sortWithLargeScratch(xs)
	default:
		return false
	}
	return true
}

//go:noinline
func sortWithSmallScratch[E integer](xs []E) {
	if vector.Sorts[int32]() {
		sortWidened(xs, make([]int32, smallScratch))
	} else {
		radixSort(xs, make([]E, smallScratch), make([]uint16, smallScratch))
	}
}

//go:noinline
func sortWithLargeScratch[E integer](xs []E) {
	if vector.Sorts[int32]() {
		sortWidened(xs, make([]int32, largeScratch))
	} else {
		radixSort(xs, make([]E, largeScratch), make([]uint16, largeScratch))
	}
}

// sortWidened lends the vector code to 8- and 16-bit items.
func sortWidened[E integer](xs []E, wide []int32) {
	wide = wide[:len(xs)]
	for i, x := range xs {
		wide[i] = int32(x)
	}
	whole(wide).sortVector()
	for i, x := range wide {
		xs[i] = E(x)
	}
}

// radixSort deals xs into about as many buckets as it has items, by the top
// bits of their range. That leaves most items a step or two from their place.
func radixSort[E integer](xs, scratch []E, counts []uint16) {
	lo, hi := extremesSerial(xs)
	if lo == hi {
		return
	}
	shift := max(0, bits.Len64(distance(lo, hi))-bits.Len(uint(len(xs)-1))) & 63
	counts = counts[:distance(lo, hi)>>shift+1]
	clear(counts)
	for _, x := range xs {
		counts[distance(lo, x)>>shift]++
	}
	crowded := countsToStarts(counts)
	copy(scratch, xs)
	for _, x := range scratch[:len(xs)] {
		next := &counts[distance(lo, x)>>shift]
		xs[*next] = x
		*next++
	}
	if shift == 0 {
		return
	}
	if crowded {
		sortFullBuckets(xs, scratch, counts)
	}
	settle(xs)
}

// countsToStarts also reports whether any bucket is too long for insertion.
func countsToStarts(counts []uint16) (crowded bool) {
	var start, all uint
	for i, n := range counts {
		counts[i] = uint16(start)
		start += uint(n)
		all |= uint(n)
	}
	return all > insertionMax
}

// sortFullBuckets sorts the buckets that are too long for insertion. Each is
// narrower than xs by several bits, which bounds the recursion.
func sortFullBuckets[E integer](xs, scratch []E, ends []uint16) {
	var full [largeScratch / insertionMax][2]uint16
	found, start := 0, uint16(0)
	for _, end := range ends {
		if end-start > insertionMax {
			full[found] = [2]uint16{start, end}
			found++
		}
		start = end
	}
	for _, bucket := range full[:found] {
		radixSort(xs[bucket[0]:bucket[1]], scratch, ends[:cap(ends)])
	}
}

// settle is an insertion sort for items that are mostly near their place. It
// holds the three greatest so far in registers, so that only an item that goes
// back further than those costs a mispredicted branch.
func settle[E integer](xs []E) {
	insertionSort(xs[:min(3, len(xs))])
	if len(xs) <= 3 {
		return
	}
	a, b, c := xs[0], xs[1], xs[2]
	for i, x := range xs[3:] {
		least := min(a, x)
		a, b, c = min(max(a, x), b), min(max(b, x), c), max(c, x)
		insert(xs[:i+1], least)
	}
	xs[len(xs)-3], xs[len(xs)-2], xs[len(xs)-1] = a, b, c
}

func insertionSort[E integer](xs []E) {
	for i, x := range xs {
		insert(xs[:i+1], x)
	}
}

// insert adds x to xs, which is sorted but for a free place at its end.
func insert[E integer](xs []E, x E) {
	i := len(xs) - 1
	for ; i > 0 && x < xs[i-1]; i-- {
		xs[i] = xs[i-1]
	}
	xs[i] = x
}
