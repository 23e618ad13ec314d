package numsort

import (
	"cmp"
	"math"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Select puts the item of rank k at xs[k], with none greater before it and none
// less after it. The items must be numbers.
func Select[E cmp.Ordered](w *sched.Worker, xs []E, k int) {
	byKind(w, kindOf[E](), unsafe.Pointer(unsafe.SliceData(xs)), len(xs), k)
}

// teamFor returns w if a pass over n items is worth sharing.
func teamFor(w *sched.Worker, n int) *sched.Worker {
	if n < SelectParallelMin {
		return nil
	}
	return w
}

// selectInteger is a quickselect. As in the sort, a split that sheds little is
// followed by one that halves the range of values, which keeps it linear.
func selectInteger[E integer](w *sched.Worker, xs []E, k int) {
	p := whole(xs)
	for len(p.xs) > sortkit.InsertionMax && p.lo != p.hi {
		team := teamFor(w, len(p.xs))
		guess, flat := p.guessNear(k)
		if flat || p.unlucky {
			if p.lo, p.hi = extremes(team, p.xs); p.lo == p.hi {
				return
			}
		}
		pivot := p.pivot(min(guess, p.hi))
		left, right := p.cut(pivot, partition(team, p.xs, pivot))
		if p = left; k >= len(left.xs) {
			p, k = right, k-len(left.xs)
		}
	}
	if p.lo != p.hi {
		sortIntegers(nil, p.xs)
	}
}

// guessNear returns a pivot a little past rank k, on the side that has more to
// shed, so that two passes leave only the items near k. flat hints that all are equal.
func (p part[E]) guessNear(k int) (guess E, flat bool) {
	if len(p.xs) < sortkit.MinBlock {
		return samplePivot(p.xs)
	}
	sample := make([]E, sortkit.SampleSize(len(p.xs)))
	for i := range sample {
		sample[i] = p.xs[sortkit.Pick(len(p.xs), len(sample), i)]
	}
	sortIntegers(nil, sample)
	below, at, above := sortkit.Bracket(len(p.xs), len(sample), k, 2)
	flat = sample[0] == sample[len(sample)-1]
	canShedAbove, canShedBelow := sample[above] < sample[len(sample)-1], sample[below] > sample[0]
	switch {
	case canShedAbove && (k < len(p.xs)/2 || !canShedBelow):
		return sample[above] + 1, flat
	case canShedBelow:
		return sample[below], flat
	case sample[at] == sample[0] && !flat:
		return sample[at] + 1, flat
	}
	return sample[at], flat
}

// selectFloat selects among floats by their bits. As signed integers those are in
// order, except that the negative ones are reversed and positive NaNs are last.
func selectFloat[F float32 | float64, I int32 | int64](w *sched.Worker, floats []F, k int) {
	xs, infinity := unsafe.Slice((*I)(unsafe.Pointer(&floats[0])), len(floats)), I(bitsOf(F(math.Inf(1))))
	var sample [sortkit.NumberSample]I
	sortkit.Sample(sample[:min(len(sample), len(xs))], xs)
	if w = teamFor(w, len(xs)); inOrderAsIntegers(nil, sample[:], infinity) {
		if selectInteger(w, xs, k); inOrderAsIntegers(w, xs[k:], infinity) {
			return
		}
	}
	negatives := partition(w, xs, 0)
	if !inOrderAsIntegers(w, xs[negatives:], infinity) {
		numbers := negatives + partition(w, xs[negatives:], infinity+1)
		nans := len(xs) - numbers
		front, back := xs[:min(numbers, nans)], xs[max(numbers, nans):]
		sortkit.Pass(w, len(front), func(lo, hi int) { sortkit.Swap(front[lo:hi], back[lo:hi]) })
		if k >= nans {
			selectFloat[F, I](w, floats[nans:], k-nans)
		}
	} else if k >= negatives {
		selectInteger(w, xs[negatives:], k-negatives)
	} else {
		selectInteger(w, xs[:negatives], negatives-1-k)
		sortkit.Reverse(w, xs[:negatives])
	}
}

// inOrderAsIntegers reports whether no float is negative or a NaN.
func inOrderAsIntegers[I int32 | int64](w *sched.Worker, xs []I, infinity I) bool {
	var found shim.Bool
	sortkit.Pass(w, len(xs), func(lo, hi int) {
		var signs I
		for _, x := range xs[lo:hi] {
			signs |= x | (infinity - x)
		}
		if signs < 0 {
			found.Store(true)
		}
	})
	return !found.Load()
}
