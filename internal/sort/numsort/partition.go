package numsort

import (
	"sort"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/numsort/vector"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// partition moves the items below pivot to the front and returns their number.
func partition[E integer](w *sched.Worker, xs []E, pivot E) int {
	if w != nil {
		return partitionPieces(w, xs, pivot)
	}
	return partitionSerial(xs, pivot)
}

func partitionSerial[E integer](xs []E, pivot E) int {
	if vector.Partitions[E]() && len(xs) >= vector.Short[E]() {
		return vector.Partition(xs, pivot)
	}
	return partitionScalar(xs, pivot)
}

// partitionScalar swaps every item, so that no branch depends on the data.
func partitionScalar[E integer](xs []E, pivot E) int {
	small, rest := 0, xs
	for ; len(rest) > 4; rest = rest[4:] {
		small = place(xs, small, &rest[0], pivot)
		small = place(xs, small, &rest[1], pivot)
		small = place(xs, small, &rest[2], pivot)
		small = place(xs, small, &rest[3], pivot)
	}
	for i := range rest {
		small = place(xs, small, &rest[i], pivot)
	}
	return small
}

// place swaps *next with the first large item, and returns the new number of small ones.
func place[E integer](xs []E, small int, next *E, pivot E) int {
	x := *next
	*next, xs[small] = xs[small], x
	return small + one(x < pivot)
}

// one compiles to a flag read, with no branch.
func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

// partitionPieces partitions each piece by itself, then swaps the large items
// that lie before the boundary with the small ones after it.
func partitionPieces[E integer](w *sched.Worker, xs []E, pivot E) int {
	smalls := make([]int, sortkit.Pieces(w, len(xs)))
	sortkit.EachPiece(w, len(xs), len(smalls), func(i, lo, hi int) {
		smalls[i] = partitionSerial(xs[lo:hi], pivot)
	})
	boundary := 0
	for _, n := range smalls {
		boundary += n
	}
	early, late := make(stretches, 0, len(smalls)), make(stretches, 0, len(smalls))
	for i, n := range smalls {
		lo, hi := sortkit.Piece(len(xs), len(smalls), i)
		early.add(lo+n, min(hi, boundary))
		late.add(max(lo, boundary), lo+n)
	}
	sortkit.Pass(w, early.items(), func(next, end int) {
		for next < end {
			a, aLen := early.find(next)
			b, bLen := late.find(next)
			n := min(aLen, bLen, end-next)
			swap(xs[a:a+n], xs[b:b+n])
			next += n
		}
	})
	return boundary
}

func swap[E integer](a, b []E) {
	b = b[:len(a)]
	for i := range a {
		a[i], b[i] = b[i], a[i]
	}
}

// stretches numbers the items of several ranges as if they were one.
type stretches []struct {
	end   int // of the range
	items int // in this range and those before it
}

func (s stretches) items() int {
	if len(s) == 0 {
		return 0
	}
	return s[len(s)-1].items
}

func (s *stretches) add(lo, hi int) {
	if lo < hi {
		*s = append(*s, struct{ end, items int }{hi, s.items() + hi - lo})
	}
}

// find returns the index of the nth item, and how much of its range is left.
func (s stretches) find(nth int) (index, left int) {
	r := s[sort.Search(len(s), func(i int) bool { return s[i].items > nth })]
	return r.end - (r.items - nth), r.items - nth
}
