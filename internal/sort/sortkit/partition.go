package sortkit

import (
	"sort"

	"github.com/magpie/magpie/internal/sched"
)

// Partition moves the small items of xs to the front, in place, and returns their
// number. split does the same for one of the given number of pieces; the large
// items that then lie before the boundary are swapped with the small ones after it.
func Partition[E any](w *sched.Worker, xs []E, pieces int, split func(piece []E) int) int {
	smalls := make([]int, pieces)
	EachPiece(w, len(xs), pieces, func(i, lo, hi int) { smalls[i] = split(xs[lo:hi]) })
	boundary := 0
	for _, n := range smalls {
		boundary += n
	}
	early, late := make(misplaced, 0, pieces), make(misplaced, 0, pieces)
	for i, n := range smalls {
		lo, hi := Piece(len(xs), pieces, i)
		early.add(lo+n, min(hi, boundary))
		late.add(max(lo, boundary), lo+n)
	}
	Pass(w, early.items(), func(next, end int) {
		for next < end {
			a, aLen := early.find(next)
			b, bLen := late.find(next)
			n := min(aLen, bLen, end-next)
			Swap(xs[a:a+n], xs[b:b+n])
			next += n
		}
	})
	return boundary
}

// Swap exchanges the items of a with the first of b. They must not overlap.
func Swap[E any](a, b []E) {
	b = b[:len(a)]
	for i := range a {
		a[i], b[i] = b[i], a[i]
	}
}

// misplaced numbers the items of several ranges as if they were one.
type misplaced []struct {
	end   int // of the range
	items int // in this range and those before it
}

func (m misplaced) items() int {
	if len(m) == 0 {
		return 0
	}
	return m[len(m)-1].items
}

func (m *misplaced) add(lo, hi int) {
	if lo < hi {
		*m = append(*m, struct{ end, items int }{hi, m.items() + hi - lo})
	}
}

// find returns the index of the nth item, and how much of its range is left.
func (m misplaced) find(nth int) (index, left int) {
	r := m[sort.Search(len(m), func(i int) bool { return m[i].items > nth })]
	return r.end - (r.items - nth), r.items - nth
}
