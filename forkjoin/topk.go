package forkjoin

import (
	"cmp"
	"fmt"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/cmpsort"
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
	const worthSampling = 32
	if len(xs)/2 < k || len(xs) < worthSampling {
		return xs, false
	}
	// A bound that lets too few through is rare, and is replaced by a looser one.
	for deviations := 3.0; ; deviations *= 4 {
		last, ok := boundFor(xs, k, deviations, cmp)
		if !ok {
			return xs, false
		}
		bound := xs[last]
		kept := collect(w, len(xs), 0, func(dst []E, lo, hi int) []E {
			// Of the bound's equals, a stable sort puts before it those that are before it now.
			mid := min(max(lo, last+1), hi)
			return appendBelow(appendBelow(dst, xs[lo:mid], bound, 1, cmp), xs[mid:hi], bound, 0, cmp)
		})
		if len(kept) >= k && len(kept) < len(xs) {
			return kept, len(kept) < len(xs)-len(xs)/4
		}
	}
}

// boundFor returns the index of a sampled element that is likely to come a little
// after the first k, unless the sample is too small to have one.
func boundFor[E any](xs []E, k int, deviations float64, compare func(a, b E) int) (index int, ok bool) {
	sample := make([]int, sortkit.SampleSize(len(xs)))
	_, _, rank := sortkit.Bracket(len(xs), len(sample), k, deviations)
	if rank == len(sample)-1 {
		return 0, false
	}
	for i := range sample {
		sample[i] = sortkit.Pick(len(xs), len(sample), i)
	}
	cmpsort.Select(nil, sample, rank, func(i, j int) int { return cmp.Or(compare(xs[i], xs[j]), i-j) }, false)
	return sample[rank], true
}

// appendBelow appends each x with cmp(x, bound) < limit.
func appendBelow[E any](dst, xs []E, bound E, limit int, cmp func(a, b E) int) []E {
	for {
		i := indexBelow(xs, bound, limit, cmp)
		if i == len(xs) {
			return dst
		}
		dst, xs = append(dst, xs[i]), xs[i+1:]
	}
}

// Inlined, the loop would reload all of its caller's variables after each call.
//
//go:noinline
func indexBelow[E any](xs []E, bound E, limit int, cmp func(a, b E) int) int {
	for i := range xs {
		if cmp(xs[i], bound) < limit {
			return i
		}
	}
	return len(xs)
}
