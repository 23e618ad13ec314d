package strsort

import (
	"math"
	"slices"
	"strings"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// SortByKey sorts xs stably by key, which it calls once for each element. Its
// extra memory is the keys, two indexes for each, and then one copy of xs. If key
// panics, xs is left as it was.
func SortByKey[E any](w *sched.Worker, start sortkit.Starter, xs []E, load func(keys []string, first int)) {
	switch {
	case len(xs) <= insertionMax:
		insertByKey(xs, load)
	case len(xs) <= sortkit.MaxWords:
		sortLeafByKey(start, xs, load)
	case uint64(len(xs)) <= math.MaxUint32:
		sortByKey[uint32](w, start, xs, load)
	default:
		sortByKey[uint](w, start, xs, load)
	}
}

func insertByKey[E any](xs []E, load func(keys []string, first int)) {
	var keys [insertionMax]string
	load(keys[:len(xs)], 0)
	for i := 1; i < len(xs); i++ {
		for j := i; j > 0 && keys[j] < keys[j-1]; j-- {
			keys[j], keys[j-1], xs[j], xs[j-1] = keys[j-1], keys[j], xs[j-1], xs[j]
		}
	}
}

func sortLeafByKey[E any](start sortkit.Starter, xs []E, load func(keys []string, first int)) {
	scratch := sortkit.Borrow()
	defer scratch.Return()
	keys := scratch.Texts(len(xs))
	complete := sortkit.EachKey(nil, start, len(xs), func(lo, hi int) { load(keys[lo:hi], lo) })
	if complete && !slices.IsSorted(keys) {
		sortkit.Permute(xs, scratch.Order(SortTexts(scratch, keys, 0)))
	}
}

func sortByKey[I uint32 | uint, E any](w *sched.Worker, start sortkit.Starter, xs []E, load func(keys []string, first int)) {
	keys, order := make(keyTable, len(xs)>>keyBlockBits+1), sortkit.Uncleared[I](len(xs))
	sortkit.Each(w, len(keys), func(_ *sched.Worker, i int) {
		keys[i] = make([]string, min(1<<keyBlockBits, len(xs)-i<<keyBlockBits))
	})
	complete := sortkit.EachKey(w, start, len(xs), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			order[i] = I(i)
		}
		for lo < hi {
			block := keys[lo>>keyBlockBits][lo&(1<<keyBlockBits-1):]
			block = block[:min(len(block), hi-lo)]
			load(block, lo)
			lo += len(block)
		}
	})
	if !complete {
		return
	}
	compare := func(a, b I) int { return strings.Compare(*keyAt(keys, a), *keyAt(keys, b)) }
	runs.Sort(w, sortkit.NewBuffer(order), 0, len(order), runs.Func[I](compare), rangeSort(compare, func(indexes []I, scratch *sortkit.Scratch) []string {
		texts := scratch.Texts(len(indexes))
		for i, index := range indexes {
			texts[i] = *keyAt(keys, index)
		}
		return texts
	}))
	sortkit.NewBuffer(xs).Rearrange(w, func(spare []E, lo int) {
		for i, from := range order[lo : lo+len(spare)] {
			spare[i] = xs[from]
		}
	})
}

// A keyTable holds keys in blocks, so that no one goroutine has to clear them all.
type keyTable [][]string

const keyBlockBits = 15

func keyAt[I int | uint32 | uint](keys keyTable, index I) *string {
	return &keys[index>>keyBlockBits][index&(1<<keyBlockBits-1)]
}
