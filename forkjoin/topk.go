package forkjoin

import (
	"fmt"
	"slices"
	"sort"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/cmpsort"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// TopK returns a new slice of the first k elements that [SortStableFunc] would
// give, in that order, or all of them if there are fewer. It does not change xs.
// For the greatest elements, reverse cmp. It panics if k is negative.
//
// While k is small beside the length, it calls cmp little more than once an
// element, whatever their order, and its extra memory follows k and the square
// root of the length.
func TopK[S ~[]E, E any](xs S, k int, cmp func(a, b E) int, opts ...Option) (top S) {
	if k < 0 {
		panic(fmt.Sprintf("forkjoin: TopK: k = %d is negative", k))
	}
	if k = min(k, len(xs)); k == 0 {
		return S{}
	}
	run(opts, func(w *sched.Worker) {
		candidates := []E(xs)
		for fewer := true; fewer; {
			if suitsInsertion(candidates, k, cmp) {
				top = topByInsertion(candidates, k, cmp)
				return
			}
			candidates, fewer = shortlist(w, candidates, k, cmp)
		}
		if len(candidates) == len(xs) {
			candidates = concat(w, [][]E{xs})
		}
		SortStableFunc(candidates, cmp, In(public(w)))
		if top = candidates; k < len(top) {
			top = concat(w, [][]E{top[:k]})
		}
	})
	return top
}

// shortlist returns, in their order, elements of xs that include its first k, and
// whether they are so much fewer that another round may pay.
func shortlist[E any](w *sched.Worker, xs []E, k int, cmp func(a, b E) int) (_ []E, fewer bool) {
	if len(xs)/2 < k {
		return xs, false
	}
	// A bound that lets too few through is rare, and is replaced by a looser one.
	for deviations := cmpsort.TopDeviations; ; deviations *= 4 {
		last, ok := boundFor(xs, k, deviations, cmp)
		if !ok {
			return xs, false
		}
		bound := xs[last]
		kept := collect(w, len(xs), 0, func(dst []E, lo, hi int) []E {
			// Of the bound's equals, a stable sort puts before it those that are before it now.
			mid := min(max(lo, last+1), hi)
			return appendEach(appendEach(dst, xs[lo:mid], indexUpTo, bound, cmp), xs[mid:hi], indexBelow, bound, cmp)
		})
		if len(kept) >= k && len(kept) < len(xs) {
			return kept, sortkit.Shrank(len(kept), len(xs))
		}
	}
}

// boundFor returns the index of a sampled element that is likely to come a little
// after the first k, unless the sample is too small to have one.
func boundFor[E any](xs []E, k int, deviations float64, cmp func(a, b E) int) (index int, ok bool) {
	sample := make([]int, sortkit.SampleSize(len(xs)))
	_, rank := sortkit.Bracket(len(xs), len(sample), k, deviations)
	if rank == len(sample)-1 {
		return 0, false
	}
	for i := range sample {
		sample[i] = sortkit.Pick(len(xs), len(sample), i)
	}
	cmpsort.Select(nil, sample, rank, func(i, j int) int {
		if i < j {
			return sortkit.One(cmp(xs[j], xs[i]) < 0) - 1
		}
		return cmp(xs[i], xs[j])
	}, false)
	return sample[rank], true
}

// suitsInsertion reports whether one worker is done with xs before others could
// help, and moving half of k elements costs no more than a few comparisons.
func suitsInsertion[E any](xs []E, k int, cmp func(a, b E) int) bool {
	return len(xs) <= runs.Block && k <= fitting[E](cmpsort.TopBytes) && !cmpsort.Costly(xs, cmp)
}

func topByInsertion[E any](xs []E, k int, cmp func(a, b E) int) []E {
	top := make([]E, 0, k)
	for i := 0; i < len(xs); i++ {
		if len(top) == k {
			if i += indexBelow(xs[i:], top[k-1], cmp); i == len(xs) {
				break
			}
			top = top[:k-1]
		}
		top = slices.Insert(top, sort.Search(len(top), func(j int) bool { return cmp(xs[i], top[j]) < 0 }), xs[i])
	}
	return top
}

// appendEach appends each element of xs that index finds.
func appendEach[E any](dst, xs []E, index func([]E, E, func(a, b E) int) int, bound E, cmp func(a, b E) int) []E {
	for {
		i := index(xs, bound, cmp)
		if i == len(xs) {
			return dst
		}
		dst, xs = append(dst, xs[i]), xs[i+1:]
	}
}

// indexBelow returns the index of the first element less than bound, or the length.
// Inlined, the loop would reload all of its caller's variables after each call.
//
//go:noinline
func indexBelow[E any](xs []E, bound E, cmp func(a, b E) int) int {
	for i := range xs {
		if cmp(xs[i], bound) < 0 {
			return i
		}
	}
	return len(xs)
}

// indexUpTo also stops at an equal. Only a negative answer means anything, so it asks the other way round.
func indexUpTo[E any](xs []E, bound E, cmp func(a, b E) int) int {
	for i := range xs {
		if cmp(bound, xs[i]) >= 0 {
			return i
		}
	}
	return len(xs)
}
