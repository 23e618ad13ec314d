package runs

import (
	"cmp"
	"unsafe"

	"github.com/magpie/magpie/internal/sort/sortkit"
)

// An Order compares elements. Besides less, it has the loops that this
// package spends its time in, so that [Natural] can compile the comparison into them.
type Order[E any] interface {
	less(a, b E) bool
	comparator() func(a, b E) int
	// sortedPrefix returns the length of the sorted prefix of the non-empty xs.
	sortedPrefix(xs []E) int
	// firstRun measures the run that the non-empty xs starts with.
	firstRun(xs []E) (length int, dir direction)
	// merge merges a and b into dst. Among equal elements, those of a come first.
	merge(dst, a, b []E)
	// setAside moves the elements that do not equal common to the front, and
	// returns their number.
	setAside(xs []E, common E) int
}

// Func is the order of a comparator. As in package slices, only whether its result
// is negative counts. Its falling runs have no ties, so reversing one is stable.
type Func[E any] func(a, b E) int

func (f Func[E]) less(a, b E) bool { return f(a, b) < 0 }

func (f Func[E]) comparator() func(a, b E) int { return f }

func (f Func[E]) firstRun(xs []E) (length int, dir direction) {
	if length = f.sortedPrefix(xs); length > 1 || len(xs) == 1 {
		return length, rising
	}
	for length = 2; length < len(xs) && f(xs[length], xs[length-1]) < 0; {
		length++
	}
	return length, falling
}

func (f Func[E]) sortedPrefix(xs []E) int {
	length := 1
	for length < len(xs) && f(xs[length], xs[length-1]) >= 0 {
		length++
	}
	return length
}

func (f Func[E]) merge(dst, a, b []E) {
	for len(a) > 0 && len(b) > 0 {
		i, j := 0, 0
		for i+j < streak && i < len(a) && j < len(b) {
			heads := [2]*E{&a[i], &b[j]}
			side := sortkit.One(f(b[j], a[i]) < 0)
			dst[i+j] = *heads[side]
			i, j = i+1-side, j+side
		}
		if dst, a, b = dst[i+j:], a[i:], b[j:]; i == 0 || j == 0 {
			dst, a, b = copyStretch(dst, a, b, i == 0, f)
		}
	}
	copy(dst[copy(dst, a):], b)
}

// setAside makes one call for most ties instead of two: a sorted range that
// starts and ends with a tie holds nothing else. With two calls, pairs that are
// nearly all one value take 1.2 to 1.7 times as long.
func (f Func[E]) setAside(xs []E, common E) (others int) {
	for next := 0; next < len(xs); {
		first, end := next, next+1 // of the elements to move
		if f(xs[next], common) >= 0 && f(common, xs[next]) >= 0 {
			end = next + f.sortedPrefix(xs[next:])
			for first = end; first > next+1 && f(common, xs[first-1]) < 0; {
				first--
			}
		}
		for next = first; next < end; next, others = next+1, others+1 {
			xs[others], xs[next] = xs[next], xs[others]
		}
	}
	return others
}

// Natural is the order of [cmp.Compare]. Its falling runs may have ties.
type Natural[E cmp.Ordered] struct{}

func (Natural[E]) less(a, b E) bool { return less(a, b) }

func (Natural[E]) comparator() func(a, b E) int { return cmp.Compare[E] }

func (Natural[E]) sortedPrefix(xs []E) int { return SortedPrefix(xs) }

// less is cmp.Less, with the test for NaN kept off the path of ordered items.
func less[E cmp.Ordered](a, b E) bool {
	return !(a >= b) && !isNaN(b) //nolint:staticcheck // not a < b, when a is NaN
}

// oneIfLess is less without a branch.
func oneIfLess[E cmp.Ordered](a, b E) int { return 1 - (sortkit.One(a >= b) | sortkit.One(isNaN(b))) }

// isNaN asks for the size first, which spares a string a call.
func isNaN[E cmp.Ordered](x E) bool {
	return unsafe.Sizeof(x) <= 8 && x != x
}

func (Natural[E]) firstRun(xs []E) (length int, dir direction) {
	if length = SortedPrefix(xs); length == len(xs) || less(xs[0], xs[length-1]) {
		return length, rising
	}
	for rest := xs[length-1:]; len(rest) > 4 && rest[0] >= rest[1] && rest[1] >= rest[2] && rest[2] >= rest[3] && rest[3] >= rest[4]; {
		rest, length = rest[4:], length+4
	}
	for length < len(xs) && !less(xs[length-1], xs[length]) {
		length++
	}
	return length, falling
}

// SortedPrefix returns the length of the sorted prefix of xs.
func SortedPrefix[E cmp.Ordered](xs []E) int {
	rest := xs
	for len(rest) > 4 && rest[0] <= rest[1] && rest[1] <= rest[2] && rest[2] <= rest[3] && rest[3] <= rest[4] {
		rest = rest[4:]
	}
	for i := len(xs) - len(rest) + 1; i < len(xs); i++ {
		if less(xs[i], xs[i-1]) {
			return i
		}
	}
	return len(xs)
}

// merge works from both ends at once, since each step at one end must wait for
// the step before it. From one end, an organ pipe of numbers takes 1.1 times as long.
func (o Natural[E]) merge(dst, a, b []E) {
	for len(a) >= 2*streak && len(b) >= 2*streak {
		i, j, lastI, lastJ := 0, 0, len(a)-1, len(b)-1
		for i+j < streak {
			heads, tails := [2]E{a[i], b[j]}, [2]E{b[lastJ], a[lastI]}
			front, back := oneIfLess(heads[1], heads[0]), oneIfLess(tails[0], tails[1])
			dst[i+j], dst[lastI+lastJ+1] = heads[front], tails[back]
			i, j, lastI, lastJ = i+1-front, j+front, lastI-back, lastJ-1+back
		}
		if dst, a, b = dst[streak:len(dst)-streak], a[i:lastI+1], b[j:lastJ+1]; i == 0 || j == 0 {
			dst, a, b = copyStretch(dst, a, b, i == 0, cmp.Compare[E])
		}
	}
	Func[E](cmp.Compare[E]).merge(dst, a, b)
}

func (Natural[E]) setAside(xs []E, common E) (others int) {
	for i, x := range xs {
		if x != common {
			xs[others], xs[i] = x, xs[others]
			others++
		}
	}
	return others
}
