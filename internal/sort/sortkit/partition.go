package sortkit

import (
	"sort"

	"github.com/magpie/magpie/internal/sched"
)

// Partition moves some items to the front of xs, in place and in no particular
// order, and returns their number. It calls serial to do that within each block,
// and then swaps the items that lie on the wrong side of the boundary.
func Partition[E any](w *sched.Worker, xs []E, blocks sched.Blocks, serial func(w *sched.Worker, block []E) (front int)) int {
	if w == nil || blocks.Count() == 1 {
		return serial(w, xs)
	}
	fronts := make([]int, blocks.Count())
	Each(w, len(fronts), func(w *sched.Worker, b int) {
		lo, hi := blocks.Bounds(b)
		fronts[b] = serial(w, xs[lo:hi])
	})
	boundary := 0
	for _, n := range fronts {
		boundary += n
	}
	early, late := make(stretches, 0, len(fronts)), make(stretches, 0, len(fronts))
	for b, n := range fronts {
		lo, hi := blocks.Bounds(b)
		early.add(lo+n, min(hi, boundary))
		late.add(max(lo, boundary), lo+n)
	}
	swaps := Pieces(w, early.items())
	swaps.Size = min(swaps.Size, max(blocks.Size, MinBlock))
	EachBlock(w, swaps, func(_, next, end int) {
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

// One returns 1 for true and 0 for false, with no branch. It is generic because
// the loops that call it may be compiled in the user's package, where a plain
// function of this one is not inlined.
func One[B bool](b B) int {
	if b {
		return 1
	}
	return 0
}

// Swap exchanges the items of a with the first of b. They must not overlap.
func Swap[E any](a, b []E) {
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
