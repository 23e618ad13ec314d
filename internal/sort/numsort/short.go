package numsort

import (
	"slices"

	"github.com/magpie/magpie/internal/sort/numsort/vector"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// SortWords sorts at most sortkit.MaxWords words, each a key above an index. Those
// with equal keys must already be in order. On words of text, the radix sort takes
// 1.9 times as long as the vector sort.
func SortWords(words []uint64, scratch *sortkit.Scratch) {
	if vector.Sorts[uint64]() {
		sortIntegers(nil, words)
	} else {
		sortkit.RadixSort(words, scratch.Words[sortkit.MaxWords:], scratch.Counts[:], sortkit.IndexBits)
	}
}

// sortShort sorts xs, whose type has no vector code, and returns true unless
// xs is too long.
func sortShort[E integer](xs []E) bool {
	switch {
	case len(xs) <= sortkit.InsertionMax:
		sortkit.InsertionSort(xs)
	case len(xs) <= sortkit.InCache && !vector.Sorts[int32]() && sortAroundRepeats(xs):
	case len(xs) <= sortkit.Batch:
		sortWithSmallScratch(xs)
	case len(xs) <= sortkit.InCache:
		sortWithLargeScratch(xs)
	default:
		return false
	}
	return true
}

// sortAroundRepeats sorts xs and returns true if five samples show a value twice.
// It drops that value, sorts the rest and writes the value back. A radix sort takes
// several times as long on such input, as each count must wait for the one before.
func sortAroundRepeats[E integer](xs []E) bool {
	step := len(xs) / 5
	sample := [...]E{xs[step/2], xs[step+step/2], xs[2*step+step/2], xs[3*step+step/2], xs[4*step+step/2]}
	first := 0
	for !slices.Contains(sample[first+1:], sample[first]) {
		if first++; first == len(sample) {
			return false
		}
	}
	common, copies := sample[first], 0
	for _, x := range xs {
		copies += sortkit.One(x == common)
	}
	if copies < len(xs)/repeatShare {
		return false
	}
	others := 0
	for _, x := range xs {
		xs[others] = x
		others += sortkit.One(x != common)
	}
	sortShort(xs[:others])
	smaller, _ := slices.BinarySearch(xs[:others], common)
	copy(xs[smaller+copies:], xs[smaller:others])
	fill(xs[smaller:smaller+copies], common)
	return true
}

//go:noinline
func sortWithSmallScratch[E integer](xs []E) {
	if vector.Sorts[int32]() {
		sortWidened(xs, make([]int32, sortkit.Batch))
	} else {
		sortkit.RadixSort(xs, make([]E, sortkit.Batch), make([]uint16, sortkit.Batch), 0)
	}
}

//go:noinline
func sortWithLargeScratch[E integer](xs []E) {
	if vector.Sorts[int32]() {
		sortWidened(xs, make([]int32, sortkit.InCache))
	} else {
		sortkit.RadixSort(xs, make([]E, sortkit.InCache), make([]uint16, sortkit.InCache), 0)
	}
}

// sortWidened lends the vector code to 8- and 16-bit items, which takes a fifth
// of the time of the radix sort.
func sortWidened[E integer](xs []E, wide []int32) {
	wide = wide[:len(xs)]
	for i, x := range xs {
		wide[i] = int32(x)
	}
	whole(wide).sortVector()
	for i, x := range wide {
		xs[i] = E(x)
	}
}
