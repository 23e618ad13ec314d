package numsort

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

const (
	// SelectParallelMin is the length below which a pass is over before a helper is awake.
	SelectParallelMin = 1 << 17
	// selectBySortingMax is the longest part that is quicker sorted than split again.
	selectBySortingMax = 32
)

// Select puts the item of rank k at xs[k], with none greater before it and none
// less after it. The items must be numbers.
func Select[E cmp.Ordered](w *sched.Worker, xs []E, k int) {
	selectKind(w, kindOf[E](), unsafe.Pointer(unsafe.SliceData(xs)), len(xs), k)
}

// selectKind is not generic, for the same reason as sortKind.
func selectKind(w *sched.Worker, kind reflect.Kind, items unsafe.Pointer, n, k int) {
	switch kind {
	case reflect.Int8:
		selectInteger(w, unsafe.Slice((*int8)(items), n), k)
	case reflect.Int16:
		selectInteger(w, unsafe.Slice((*int16)(items), n), k)
	case reflect.Int32:
		selectInteger(w, unsafe.Slice((*int32)(items), n), k)
	case reflect.Int64:
		selectInteger(w, unsafe.Slice((*int64)(items), n), k)
	case reflect.Uint8:
		selectInteger(w, unsafe.Slice((*uint8)(items), n), k)
	case reflect.Uint16:
		selectInteger(w, unsafe.Slice((*uint16)(items), n), k)
	case reflect.Uint32:
		selectInteger(w, unsafe.Slice((*uint32)(items), n), k)
	case reflect.Uint64:
		selectInteger(w, unsafe.Slice((*uint64)(items), n), k)
	case reflect.Float32:
		selectFloat(w, unsafe.Slice((*int32)(items), n), k, int32(math.Float32bits(float32(math.Inf(1)))))
	case reflect.Float64:
		selectFloat(w, unsafe.Slice((*int64)(items), n), k, int64(math.Float64bits(math.Inf(1))))
	default:
		panic("numsort: cannot select among items of kind " + kind.String())
	}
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
	for len(p.xs) > selectBySortingMax && p.lo != p.hi {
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
	if len(p.xs) < forkMin {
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
func selectFloat[I int32 | int64](w *sched.Worker, xs []I, k int, infinity I) {
	w = teamFor(w, len(xs))
	negative, nan := survey(w, xs, infinity)
	if nan {
		numbers := partition(w, xs, infinity+1)
		nans := len(xs) - numbers
		front, back := xs[:min(numbers, nans)], xs[max(numbers, nans):]
		sortkit.Pass(w, len(front), func(lo, hi int) { sortkit.Swap(front[lo:hi], back[lo:hi]) })
		if xs, k = xs[nans:], k-nans; k < 0 {
			return
		}
	}
	negatives := 0
	if negative {
		negatives = partition(w, xs, 0)
	}
	if k >= negatives {
		selectInteger(w, xs[negatives:], k-negatives)
	} else {
		selectInteger(w, xs[:negatives], negatives-1-k)
		sortkit.Reverse(w, xs[:negatives])
	}
}

// survey reports whether any float has its sign set, and whether any is a NaN without.
func survey[I int32 | int64](w *sched.Worker, xs []I, infinity I) (negative, nan bool) {
	// Most floats are in order as they are, and one comparison finds any that is not.
	irregular := func(xs []I) (lo, hi I) {
		if i := slices.IndexFunc(xs, func(x I) bool { return uint64(x) > uint64(infinity) }); i >= 0 {
			return sortkit.Extremes(xs[i:])
		}
		return 0, 0
	}
	lo, hi := extremesOfPieces(w, xs, irregular)
	return lo < 0, hi > infinity
}
