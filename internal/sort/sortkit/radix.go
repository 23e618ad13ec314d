package sortkit

import (
	"math/bits"
	"unsafe"
)

// Integer is an integer type of fixed size.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Distance returns hi - lo, which may not fit in E.
func Distance[E Integer](lo, hi E) uint64 { return uint64(hi) - uint64(lo) }

// RadixSort sorts under 65,536 integers, given room for as many in spare and a
// power of two of counters. Items that differ only in their sortedBits lowest
// bits must already be in order.
//
// It deals the items into buckets by the top bits of their actual range, which
// leaves most a step or two from where they belong, and finishes by insertion.
func RadixSort[E Integer](xs, spare []E, counts []uint16, sortedBits int) {
	if len(xs) <= InsertionMax || !deal(xs, spare, counts, sortedBits) {
		InsertionSort(xs)
	}
}

// deal groups xs by their top digit, and again within each group that is too long
// for insertion. It reports true if the digit left nothing to sort.
func deal[E Integer](xs, spare []E, counts []uint16, sortedBits int) (sorted bool) {
	lo, hi := Extremes(xs)
	if lo = lo >> sortedBits << sortedBits; Distance(lo, hi)>>sortedBits == 0 {
		return true
	}
	digitBits := bits.Len(uint(min(2*len(xs), len(counts)-1)))
	shift := max(bits.Len64(Distance(lo, hi))-digitBits, sortedBits) & 63
	next := counts[:Distance(lo, hi)>>shift+1]
	clear(next)
	spare = spare[:len(xs)]
	for i, x := range xs {
		spare[i] = x
		next[Distance(lo, x)>>shift]++
	}
	crowded := exclusiveSums(next) > InsertionMax
	for _, x := range spare {
		at := &next[Distance(lo, x)>>shift]
		xs[*at] = x
		*at++
	}
	if shift == sortedBits {
		return true
	}
	for i := 0; crowded && i+InsertionMax < len(xs); {
		digit, end := Distance(lo, xs[i])>>shift, i+InsertionMax
		if Distance(lo, xs[end])>>shift != digit {
			i++
			continue
		}
		for end < len(xs) && Distance(lo, xs[end])>>shift == digit {
			end++
		}
		deal(xs[i:end], spare, counts, sortedBits)
		i = end
	}
	return false
}

// InsertionSort is for items that are mostly near where they belong. It holds the
// six greatest so far in registers, so that only an item that goes back further
// than those costs a mispredicted branch.
func InsertionSort[E Integer](xs []E) {
	const held = 6
	// The registers hold distances from the least value, as there is no conditional
	// move for bytes. They are in descending order, and their first zeros fall out unused.
	least, _ := Limits[E]()
	var a, b, c, d, e, f uint64
	for i := range len(xs) + held {
		x := ^uint64(0)
		if i < len(xs) {
			x = Distance(least, xs[i])
		}
		a, x = max(a, x), min(a, x)
		b, x = max(b, x), min(b, x)
		c, x = max(c, x), min(c, x)
		d, x = max(d, x), min(d, x)
		e, x = max(e, x), min(e, x)
		f, x = max(f, x), min(f, x)
		if at, item := i-held, least+E(x); at >= 0 {
			for ; at > 0 && xs[at-1] > item; at-- {
				xs[at] = xs[at-1]
			}
			xs[at] = item
		}
	}
}

// Limits returns the least and the greatest value of E.
func Limits[E Integer]() (lo, hi E) {
	if ^lo < 0 {
		lo = E(1) << (8*unsafe.Sizeof(lo) - 1)
	}
	return lo, ^lo
}

// Extremes returns the least and the greatest item of xs, which is not empty. It
// is kept out of line: where its results lead to an address, the compiler would
// make branches of its conditional moves.
//
//go:noinline
func Extremes[E Integer](xs []E) (lo, hi E) {
	lo, hi = xs[0], xs[0]
	for len(xs) >= 4 && (xs[0]^lo)|(xs[1]^lo)|(xs[2]^lo)|(xs[3]^lo) == 0 {
		xs = xs[4:]
	}
	for _, x := range xs {
		lo, hi = min(lo, x), max(hi, x)
	}
	return lo, hi
}
