package forkjoin

import (
	"cmp"

	"github.com/magpie/magpie/internal/sched"
)

// Scan replaces each element by the combination of all up to and including it.
// combine must be associative, and is called about twice an element. As with
// [Reduce], the order of combining depends only on the length and [Grain].
func Scan[S ~[]E, E any](xs S, combine func(E, E) E, opts ...Option) {
	parts := sched.Blocks{N: len(xs), Size: cmp.Or(sched.Merged(opts).Grain, max(2, isqrt(len(xs))))}
	runLoop(opts, func(w *sched.Worker) {
		parts.Each(w, func(_, lo, hi int) { scanSerially(xs[lo:hi], combine) })
		// Finish the last element of each block, and then the rest from those.
		for b := 1; b < parts.Count(); b++ {
			lo, hi := parts.Bounds(b)
			xs[hi-1] = combine(xs[lo-1], xs[hi-1])
		}
		parts.Each(w, func(b, lo, hi int) {
			if b > 0 {
				prepend(xs[lo-1], xs[lo:hi-1], combine)
			}
		})
	})
}

func scanSerially[E any](xs []E, combine func(E, E) E) {
	sum := xs[0]
	for i := 1; i < len(xs); i++ {
		sum = combine(sum, xs[i])
		xs[i] = sum
	}
}

func prepend[E any](before E, xs []E, combine func(E, E) E) {
	for i := range xs {
		xs[i] = combine(before, xs[i])
	}
}
