package cmpsort

import "github.com/magpie/magpie/internal/sortkit"

const (
	smallMax     = 256 // the longest range for sortSmall
	insertionMax = 12
)

// sortSmall sorts at most smallMax elements. It sorts their indexes, so that
// large elements move only once.
func sortSmall[E any](xs []E, cmp func(a, b E) int) {
	var order, spare [smallMax]uint16
	sortkit.Permute(xs, sortedOrder(xs, order[:], spare[:], cmp))
}

// sortedOrder returns the indexes of xs in sorted order, in the front of order.
func sortedOrder[E any](xs []E, order, spare []uint16, cmp func(a, b E) int) []uint16 {
	order = identity(order[:len(xs)])
	sortIndexes(xs, order, spare, cmp)
	return order
}

func identity(order []uint16) []uint16 {
	for i := range order {
		order[i] = uint16(i)
	}
	return order
}

// sortIndexes is a stable merge sort of indexes into xs. It needs half as many spare.
func sortIndexes[E any](xs []E, order, spare []uint16, cmp func(a, b E) int) {
	if len(order) <= insertionMax {
		for i := 1; i < len(order); i++ {
			index, at := order[i], i
			for ; at > 0 && cmp(xs[index], xs[order[at-1]]) < 0; at-- {
				order[at] = order[at-1]
			}
			order[at] = index
		}
		return
	}
	mid := len(order) / 2
	sortIndexes(xs, order[:mid], spare, cmp)
	sortIndexes(xs, order[mid:], spare, cmp)
	left := spare[:copy(spare, order[:mid])]
	i, j := 0, mid
	for i < len(left) && j < len(order) {
		a, b := left[i], order[j]
		if cmp(xs[b], xs[a]) < 0 {
			order[i+j-mid] = b
			j++
		} else {
			order[i+j-mid] = a
			i++
		}
	}
	copy(order[i+j-mid:], left[i:])
}
