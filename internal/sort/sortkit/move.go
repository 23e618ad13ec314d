package sortkit

import "github.com/magpie/magpie/internal/sched"

// Copy copies all of from to the start of to, in parallel. They must not overlap.
func Copy[E any](w *sched.Worker, to, from []E) {
	Pass(w, len(from), func(lo, hi int) { copy(to[lo:hi], from[lo:hi]) })
}

// Reverse reverses xs in parallel.
func Reverse[E any](w *sched.Worker, xs []E) { Mirror(w, xs, len(xs)/2) }

// Mirror swaps the first n items of xs with those as far from its end, in parallel.
func Mirror[E any](w *sched.Worker, xs []E, n int) {
	if w == nil || n <= MinBlock {
		front, back := xs[:n], xs[len(xs)-n:]
		for i, j := 0, n-1; i < len(front); i, j = i+1, j-1 {
			front[i], back[j] = back[j], front[i]
		}
		return
	}
	Pass(w, n, func(lo, hi int) { Mirror(nil, xs[lo:len(xs)-lo], hi-lo) })
}

// Swap exchanges the items of a with the first of b. They must not overlap.
func Swap[E any](a, b []E) {
	b = b[:len(a)]
	for i := range a {
		a[i], b[i] = b[i], a[i]
	}
}
