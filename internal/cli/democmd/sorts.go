package democmd

import (
	"math/rand/v2"
	"slices"

	"github.com/magpie/magpie/forkjoin"
)

// cutoff is the length at which a piece is sorted serially.
const cutoff = 2048

// quicksort partitions xs, and then sorts both sides at once.
func quicksort(w *forkjoin.Worker, xs []int) {
	if len(xs) <= cutoff {
		slices.Sort(xs)
		return
	}
	less, greater := partition(xs, xs[rand.IntN(len(xs))])
	forkjoin.Both(w, quicksort, less, greater)
}

// partition moves the items below pivot to the front, and those above it to the back.
func partition(xs []int, pivot int) (less, greater []int) {
	lo, hi := 0, len(xs)
	for i := 0; i < hi; {
		switch {
		case xs[i] < pivot:
			xs[i], xs[lo] = xs[lo], xs[i]
			lo++
			i++
		case xs[i] > pivot:
			hi--
			xs[i], xs[hi] = xs[hi], xs[i]
		default:
			i++
		}
	}
	return xs[:lo], xs[hi:]
}

// mergeSort sorts both halves of xs at once, and then merges them. scratch is as long as xs.
func mergeSort(w *forkjoin.Worker, xs, scratch []int) {
	if len(xs) <= cutoff {
		slices.Sort(xs)
		return
	}
	mid := len(xs) / 2
	forkjoin.Do(w,
		func(w *forkjoin.Worker) { mergeSort(w, xs[:mid], scratch[:mid]) },
		func(w *forkjoin.Worker) { mergeSort(w, xs[mid:], scratch[mid:]) },
	)
	copy(scratch, xs)
	merge(xs, scratch[:mid], scratch[mid:])
}

// merge fills out from the sorted slices a and b.
func merge(out, a, b []int) {
	for i := range out {
		if len(b) == 0 || len(a) > 0 && a[0] <= b[0] {
			out[i], a = a[0], a[1:]
		} else {
			out[i], b = b[0], b[1:]
		}
	}
}
