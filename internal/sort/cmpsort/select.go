package cmpsort

import (
	"slices"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// A strategy is a way to choose the two pivots of a round. A round that sheds too
// little is followed by the next strategy.
type strategy int

const (
	bracketing      strategy = iota // a sample's items on either side of the rank
	guessing                        // one item of a sample, which also sheds its equals
	medianOfMedians                 // slow, but sure to shed three tenths
	inconsistent                    // only an inconsistent comparator gets this far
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

func (s selector[E]) place(xs []E, k int) {
	for next := bracketing; len(xs) > runs.InsertionMax && next != inconsistent; {
		low, high, same := s.pivots(xs, k, next)
		from, to, between := s.narrow(xs, k, low, high)
		if between && same {
			return
		}
		if to-from > len(xs)-len(xs)/4 {
			next++
		} else if next == guessing {
			next = bracketing
		}
		xs, k = xs[from:to], k-from
	}
	if len(xs) <= runs.InsertionMax {
		slices.SortFunc(xs, s.cmp)
	}
}

// pivots returns two elements, in order, and whether they are equal.
func (s selector[E]) pivots(xs []E, k int, by strategy) (low, high E, same bool) {
	if by == medianOfMedians {
		medians := s.mediansOfFive(xs)
		s.place(medians, len(medians)/2)
		return medians[len(medians)/2], medians[len(medians)/2], true
	}
	sample := xs[:sortkit.SampleSize(len(xs))]
	for i := range sample {
		j := sortkit.Pick(len(xs), len(sample), i)
		xs[i], xs[j] = xs[j], xs[i]
	}
	below, at, above := sortkit.Bracket(len(xs), len(sample), k, 2)
	if by == guessing || len(xs) < bracketMin {
		// Leaning to the middle makes it likely that k is on the shorter side.
		at += min(max(len(sample)/2-at, -1), 1)
		s.place(sample, at)
		return sample[at], sample[at], true
	}
	s.place(sample, above)
	s.place(sample[:above], below)
	return sample[below], sample[above], s.cmp(sample[below], sample[above]) >= 0
}

// mediansOfFive deals xs into groups of five, and gathers their medians in its middle fifth.
func (s selector[E]) mediansOfFive(xs []E) []E {
	groups := len(xs) / 5
	sortkit.EachBlock(s.w, s.pieces(groups), func(_, lo, hi int) {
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
	return xs[2*groups : 3*groups]
}

// narrow splits xs into the elements below low, those above high and those
// between, and returns the range of the kind that holds rank k. It sheds the
// longer end first, and stops once it knows that k is in an end.
func (s selector[E]) narrow(xs []E, k int, low, high E) (from, to int, between bool) {
	if k < len(xs)/2 {
		if to = s.partition(xs, high, true); k >= to {
			return to, len(xs), false
		}
		if from = s.partition(xs[:to], low, false); k < from {
			return 0, from, false
		}
		return from, to, true
	}
	if from = s.partition(xs, low, false); k < from {
		return 0, from, false
	}
	if to = from + s.partition(xs[from:], high, true); k >= to {
		return to, len(xs), false
	}
	return from, to, true
}

func (s selector[E]) pieces(n int) sched.Blocks {
	switch {
	case s.w != nil && s.costly && n < runs.Block:
		return sched.Blocks{N: n, Size: costlyBlock}
	case s.w == nil || n < runs.Block:
		return sched.Blocks{N: n, Size: max(n, 1)}
	}
	return sortkit.Pieces(s.w, n)
}

// partition moves the elements below pivot to the front, and its equals too if asked.
func (s selector[E]) partition(xs []E, pivot E, equalsToo bool) int {
	if pieces := s.pieces(len(xs)); pieces.Count() > 1 {
		alone := selector[E]{cmp: s.cmp}
		return sortkit.Partition(s.w, xs, pieces, func(_ *sched.Worker, piece []E) int { return alone.partition(piece, pivot, equalsToo) })
	}
	if equalsToo {
		return partitionUpTo(xs, pivot, s.cmp)
	}
	return partitionBelow(xs, pivot, s.cmp)
}

// partitionBelow swaps every element, so that no branch of its own depends on the answers.
func partitionBelow[E any](xs []E, pivot E, cmp func(a, b E) int) (front int) {
	for i := range xs {
		step := sortkit.One(cmp(xs[i], pivot) < 0)
		xs[i], xs[front] = xs[front], xs[i]
		front += step
	}
	return front
}

// partitionUpTo turns the question round, since only a negative answer means anything.
func partitionUpTo[E any](xs []E, pivot E, cmp func(a, b E) int) (front int) {
	for i := range xs {
		step := sortkit.One(cmp(pivot, xs[i]) >= 0)
		xs[i], xs[front] = xs[front], xs[i]
		front += step
	}
	return front
}
