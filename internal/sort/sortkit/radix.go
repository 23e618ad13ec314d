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
	digitBits := bits.Len(uint(min(len(xs), len(counts)) - 1))
	shift := max(bits.Len64(Distance(lo, hi))-digitBits, sortedBits) & 63
	next := counts[:Distance(lo, hi)>>shift+1]
	crowded := dealByDigit(xs, spare[:copy(spare, xs)], next, lo, shift)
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

// dealByDigit deals from into xs, and reports whether a group is too long for
// insertion. It stands apart so that its loops keep their variables in registers.
func dealByDigit[E Integer](xs, from []E, next []uint16, lo E, shift int) (crowded bool) {
	clear(next)
	for _, x := range from {
		next[Distance(lo, x)>>(shift&63)]++
	}
	crowded = exclusiveSums(next) > InsertionMax
	for _, x := range from {
		digit := Distance(lo, x) >> (shift & 63)
		at := next[digit]
		xs[at], next[digit] = x, at+1
	}
	return crowded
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
		xs = xs[4:] // without this, two values take 1.4 to 1.9 times as long to sort
	}
	for ; len(xs) >= 4; xs = xs[4:] {
		lo, hi = min(lo, min(min(xs[0], xs[1]), min(xs[2], xs[3]))), max(hi, max(max(xs[0], xs[1]), max(xs[2], xs[3])))
	}
	for _, x := range xs {
		lo, hi = min(lo, x), max(hi, x)
	}
	return lo, hi
}
