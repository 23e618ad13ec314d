package sortkit

// InsertionSort is for items that are mostly near where they belong. It holds the
// three greatest so far in registers, so that only an item that goes back further
// than those costs a mispredicted branch. With a plain insertion sort, such as
// [InsertByKeys], the portable sort of 100,000 numbers takes 1.2 times as long.
func InsertionSort[E Integer](xs []E) {
	for i, x := range xs[:min(3, len(xs))] {
		insert(xs[:i+1], x)
	}
	if len(xs) <= 3 {
		return
	}
	a, b, c := xs[0], xs[1], xs[2]
	for i, x := range xs[3:] {
		least := min(a, x)
		a, b, c = min(max(a, x), b), min(max(b, x), c), max(c, x)
		insert(xs[:i+1], least)
	}
	xs[len(xs)-3], xs[len(xs)-2], xs[len(xs)-1] = a, b, c
}

// insert adds x to xs, which is sorted but for a free slot at its end.
func insert[E Integer](xs []E, x E) {
	i := len(xs) - 1
	for ; i > 0 && x < xs[i-1]; i-- {
		xs[i] = xs[i-1]
	}
	xs[i] = x
}

// InsertByKeys sorts a few items stably by their keys, which it sorts too.
// Sorting their indexes instead makes 10 pairs take 3.5 times as long.
func InsertByKeys[E any, K uint64 | string](xs []E, keys []K) {
	for i := 1; i < len(xs); i++ {
		key, x, j := keys[i], xs[i], i
		for ; j > 0 && key < keys[j-1]; j-- {
			keys[j], xs[j] = keys[j-1], xs[j-1]
		}
		keys[j], xs[j] = key, x
	}
}
