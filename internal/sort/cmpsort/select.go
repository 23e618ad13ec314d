package cmpsort

import (
	"slices"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Select puts the element of rank k at xs[k], with none greater before it and none
// less after it, in a linear number of comparisons. It only ever swaps elements.
// costly says that even short passes are worth sharing.
func Select[E any](w *sched.Worker, xs []E, k int, cmp func(a, b E) int, costly bool) {
	selector[E]{w, cmp, costly}.place(xs, k)
}

type selector[E any] struct {
	w      *sched.Worker
	cmp    func(a, b E) int
	costly bool
}

// place is a quickselect. If samples keep misleading it, it changes to pivots that are
// slow to find but sure to shed a quarter. Only an inconsistent comparator defeats those.
func (s selector[E]) place(xs []E, k int) {
	var pivot E
	shedFront := false // so no element that is left is below the last pivot
	for misled := 0; len(xs) > runs.InsertionMax; {
		last, sure := pivot, misled >= maxMisled
		if sure {
			pivot = s.medianOfMedians(xs)
		} else {
			pivot = s.sampledPivot(xs, k)
		}
		from, to := s.narrow(xs, k, pivot, shedFront && s.cmp(last, pivot) >= 0)
		switch shrank := sortkit.Shrank(to-from, len(xs)); {
		case sure && !shrank:
			return
		case !shrank:
			misled++
		case !sure:
			misled = 0
		}
		xs, k, shedFront = xs[from:to], k-from, from > 0
	}
	slices.SortFunc(xs, s.cmp)
}

func (s selector[E]) sampledPivot(xs []E, k int) E {
	sample := xs[:sortkit.SampleSize(len(xs))]
	for i := range sample {
		j := sortkit.Pick(len(xs), len(sample), i)
		xs[i], xs[j] = xs[j], xs[i]
	}
	rank := sortkit.PivotRank(len(xs), len(sample), k)
	s.place(sample, rank)
	return sample[rank]
}

// medianOfMedians deals xs into groups of five, and gathers their medians in its middle fifth.
func (s selector[E]) medianOfMedians(xs []E) E {
	groups := len(xs) / 5
	s.pieces(groups).Each(s.w, func(_, lo, hi int) {
		for first := lo; first < hi; first++ {
			var group [5]E
			for i := range group {
				group[i] = xs[first+i*groups]
			}
			slices.SortFunc(group[:], s.cmp)
			for i, x := range group {
				xs[first+i*groups] = x
			}
		}
	})
	medians := xs[2*groups : 3*groups]
	s.place(medians, groups/2)
	return medians[groups/2]
}

// narrow partitions xs, and returns the range around rank k that is still to be
// searched. It picks out the pivot's equals only if it would otherwise shed too little.
// isLeast says that no element is below the pivot. Without that, the median of three values
// takes 1.4 times as long.
func (s selector[E]) narrow(xs []E, k int, pivot E, isLeast bool) (from, to int) {
	below := 0
	if !isLeast {
		below = s.partition(xs, pivot, false)
	}
	switch {
	case k < below:
		return 0, below
	case sortkit.Shrank(len(xs)-below, len(xs)):
		return below, len(xs)
	}
	if upTo := below + s.partition(xs[below:], pivot, true); k >= upTo {
		return upTo, len(xs)
	}
	return k, k
}

func (s selector[E]) pieces(n int) sched.Blocks {
	switch {
	case n >= runs.Block:
		return sortkit.Pieces(s.w, n)
	case s.costly:
		return sched.Blocks{N: n, Size: costlyBlock}
	}
	return sched.Blocks{N: n, Size: max(n, 1)}
}

// partition moves the elements below pivot to the front, and its equals too if asked.
// It swaps every element, so that no branch of its own depends on the answers.
func (s selector[E]) partition(xs []E, pivot E, equalsToo bool) (front int) {
	if pieces := s.pieces(len(xs)); s.w != nil && pieces.Count() > 1 {
		alone := selector[E]{cmp: s.cmp}
		return sortkit.Partition(s.w, xs, pieces, func(_ *sched.Worker, piece []E) int { return alone.partition(piece, pivot, equalsToo) })
	}
	for i := range xs {
		var step int
		if equalsToo {
			step = sortkit.One(s.cmp(pivot, xs[i]) >= 0) // only a negative answer means anything
		} else {
			step = sortkit.One(s.cmp(xs[i], pivot) < 0)
		}
		xs[i], xs[front] = xs[front], xs[i]
		front += step
	}
	return front
}
