package runs

import (
	"slices"
	"sort"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// SortUnstable is [Sort] for when equal elements may end in any order. If one value
// is very common, it first gathers the others in place, and sorts only those. Among them
// it looks again: otherwise strings of three values take 1.3 to 1.6 times as long.
func SortUnstable[E any](w *sched.Worker, buf sortkit.Buffer[E], order Order[E], rest Method[E]) {
	xs := buf.Items
	if len(xs) < 2 || sortkit.Cancelled(w) {
		return
	}
	common, ok := commonValue(xs, order)
	if !ok {
		Sort(w, buf, order, rest)
		return
	}
	sortAround(w, xs, common, order, func(others int) {
		if sortkit.Shrank(others, len(xs)) {
			SortUnstable(w, buf.Slice(0, others), order, rest)
		} else {
			Sort(w, buf.Slice(0, others), order, rest) // the sample misled, and must not do so for ever
		}
	})
}

// sortAround sorts xs by moving the elements that differ from common to its front,
// and calling sortFront with their number.
func sortAround[E any](w *sched.Worker, xs []E, common E, order Order[E], sortFront func(others int)) {
	// A sorted input whose ends tie is all ties, and one worker sets those aside as quickly as it
	// checks them. With the check, 1,000 equal strings with a few others take 1.2 times as long.
	if (w != nil || order.less(xs[0], xs[len(xs)-1])) && isSorted(w, xs, order) {
		return
	}
	others := sortkit.Partition(w, xs, sched.Blocks{N: len(xs), Size: Block}, func(w *sched.Worker, block []E) int {
		if sortkit.Cancelled(w) {
			return 0
		}
		return order.setAside(block, common)
	})
	if sortFront(others); sortkit.Cancelled(w) {
		return
	}
	// Two reversals take the greater ones to the end, and touch few of the common.
	smaller := sort.Search(others, func(i int) bool { return order.less(common, xs[i]) })
	sortkit.Reverse(w, xs[smaller:others])
	sortkit.Mirror(w, xs[smaller:], min(others-smaller, (len(xs)-smaller)/2))
}

// commonValue looks for a value that fills enough of a sample to be set aside.
func commonValue[E any](xs []E, order Order[E]) (common E, ok bool) {
	if len(xs) < sortkit.Batch {
		return common, false
	}
	enough := commonByNature
	if _, calls := order.(Func[E]); calls {
		enough = commonByFunc
	}
	var sample [sortkit.FuncSample]E
	sortkit.Sample(sample[:], xs)
	slices.SortFunc(sample[:], func(a, b E) int { return -sortkit.One(order.less(a, b)) })
	for i := range len(sample) - enough + 1 {
		if !order.less(sample[i], sample[i+enough-1]) {
			return sample[i], true
		}
	}
	return common, false
}
