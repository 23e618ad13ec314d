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
		pivot := p.pivot(guess)
		left, right := p.cut(pivot, partition(team, p.xs, pivot))
		if p = left; k >= len(left.xs) {
			p, k = right, k-len(left.xs)
		}
	}
	if p.lo != p.hi {
		sortIntegers(nil, p.xs)
	}
}

// guessNear is samplePivot for a search for rank k.
func (p part[E]) guessNear(k int) (guess E, flat bool) {
	if len(p.xs) < sortkit.MinBlock {
		return samplePivot(p.xs)
	}
	sample := make([]E, sortkit.SampleSize(len(p.xs)))
	for i := range sample {
		sample[i] = p.xs[sortkit.Pick(len(p.xs), len(sample), i)]
	}
	sortIntegers(nil, sample)
	guess, flat = sample[sortkit.PivotRank(len(p.xs), len(sample), k)], sample[0] == sample[len(sample)-1]
	if guess == sample[0] && !flat {
		guess++ // hardly any item is less, so split its copies from the greater ones
	}
	return guess, flat
}

// selectFloat selects among floats by their bits. As signed integers those are in
// order, except that the negative ones are reversed and positive NaNs are last.
func selectFloat[F float32 | float64, I int32 | int64](w *sched.Worker, floats []F, k int) {
	xs, infinity := unsafe.Slice((*I)(unsafe.Pointer(&floats[0])), len(floats)), I(sortkit.BitsOf(F(math.Inf(1))))
	// Floats that seem to be all positive are checked afterwards, and only from k on.
	// Checking them first takes 1.2 times as long.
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
		sortkit.Mirror(w, xs, min(numbers, nans))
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
