package runs

import (
	"slices"
	"sort"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// SortUnstable is [Sort] for when equal elements may end in any order. If one value
// is very common, it first gathers the others in place, and sorts only those.
func SortUnstable[E any](w *sched.Worker, buf *sortkit.Buffer[E], lo, hi int, order Order[E], sortRest RangeSort[E]) {
	xs := buf.Items[lo:hi]
	if len(xs) < 2 || sortkit.Cancelled(w) {
		return
	}
	common, ok := commonValue(xs, order)
	if !ok {
		Sort(w, buf, lo, hi, order, sortRest)
		return
	}
	if IsSorted(w, xs, order) {
		return
	}
	others := sortkit.Partition(w, xs, sched.Blocks{N: len(xs), Size: scanBlock}, func(w *sched.Worker, block []E) int {
		if sortkit.Cancelled(w) {
			return 0
		}
		return order.setAside(block, common)
	})
	if others > len(xs)-len(xs)/4 {
		Sort(w, buf, lo, lo+others, order, sortRest) // the sample misled, and must not do so for ever
	} else {
		SortUnstable(w, buf, lo, lo+others, order, sortRest)
	}
	if sortkit.Cancelled(w) {
		return
	}
	// Two reversals take the greater ones to the end, and touch few of the common.
	smaller := sort.Search(others, func(i int) bool { return order.less(common, xs[i]) })
	sortkit.Reverse(w, xs[smaller:others])
	sortkit.Pass(w, min(others-smaller, (len(xs)-smaller)/2), func(from, to int) { sortkit.Mirror(xs[smaller:], from, to) })
}

// commonValue looks for a value that fills half of a sample, or is the most
// frequent of no more than three.
func commonValue[E any](xs []E, order Order[E]) (common E, ok bool) {
	if len(xs) < commonMin {
		return common, false
	}
	var sample [commonSample]E
	sortkit.Sample(sample[:], xs)
	slices.SortFunc(sample[:], func(a, b E) int { return -sortkit.One(order.less(a, b)) })
	values, most := 0, 0
	for first, end := 0, 1; first < len(sample); end++ {
		if end == len(sample) || order.less(sample[first], sample[end]) {
			if end-first > most {
				common, most = sample[first], end-first
			}
			values, first = values+1, end
		}
	}
	return common, values <= 3 || most >= len(sample)/2
}
