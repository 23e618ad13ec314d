package sortkit

// A word is a key in the high bits and an element's index in the low ones, so
// that sorting words sorts the elements stably without moving them.
const (
	IndexBits = 13
	MaxWords  = 1 << IndexBits
	IndexMask = MaxWords - 1
)

// NextTie finds the first stretch of two or more sorted words with one key, at
// or after from. It returns an empty range if there is none.
func NextTie(words []uint64, from int, indexMask uint64) (lo, hi int) {
	for lo = from; lo+1 < len(words); lo++ {
		if words[lo]^words[lo+1] <= indexMask {
			for hi = lo + 2; hi < len(words) && words[lo]^words[hi] <= indexMask; {
				hi++
			}
			return lo, hi
		}
	}
	return len(words), len(words)
}

// InsertByKeys sorts a few items stably by their keys, which it sorts too.
// Through their indexes, 10 pairs take 3.5 times as long.
func InsertByKeys[E any, K uint64 | string](xs []E, keys []K) {
	for i := 1; i < len(xs); i++ {
		key, x, j := keys[i], xs[i], i
		for ; j > 0 && key < keys[j-1]; j-- {
			keys[j], xs[j] = keys[j-1], xs[j-1]
		}
		keys[j], xs[j] = key, x
	}
}
