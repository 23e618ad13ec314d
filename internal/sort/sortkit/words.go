package sortkit

// A word is a key in the high bits and an element's index in the low ones, so
// that sorting words sorts the elements stably without moving them.
const (
	IndexBits = 13
	MaxWords  = 1 << IndexBits
	IndexMask = MaxWords - 1
)

// NextTie finds the first group of two or more sorted words with one key, at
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
