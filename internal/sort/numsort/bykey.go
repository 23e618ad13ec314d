package numsort

import (
	"cmp"
	"reflect"
	"slices"
	"sort"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// SortByKey sorts xs stably by a key that must be a number. It calls key once
// for each item, before it moves any. If its job is cancelled it leaves xs
// sorted or as it was.
//
// It sorts the items' indexes, and then moves each item once.
func SortByKey[E any, K cmp.Ordered](start sortkit.Starter, xs []E, key func(E) K) {
	if len(xs) <= sortkit.InsertionMax {
		var words [sortkit.InsertionMax]uint64
		encodeKeys(words[:len(xs)], xs, key)
		sortkit.InsertByKeys(xs, words[:])
		return
	}
	words := sortkit.Uncleared[uint64](len(xs))
	if len(xs) >= ParallelMin {
		start(func(w *sched.Worker) {
			if complete, sorted := encodeInParallel(w, words, xs, key); complete && !sorted {
				SortByWords(w, xs, words)
			}
		})
		return
	}
	if !sortkit.EachKey(start, len(xs), func(lo, hi int) { encodeKeys(words[lo:hi], xs[lo:hi], key) }) {
		return
	}
	switch sorted := runs.SortedPrefix(words); {
	case sorted == len(xs):
	case len(xs) >= sortkit.Batch && len(xs)-sorted <= len(xs)/runs.StrayShare:
		mergeTail(xs, words, sorted) // Mend takes 1.7 times as long
	case !runs.Mend(xs, words, runs.Natural[uint64]{}, nil):
		SortByWords(nil, xs, words)
	}
}

// encodeInParallel looks at the keys' order block by block, while they are still in
// cache. If they are all sorted, words may be left unwritten.
func encodeInParallel[E any, K cmp.Ordered](w *sched.Worker, words []uint64, xs []E, key func(E) K) (complete, sorted bool) {
	var falls shim.Bool
	blocks := sched.Blocks{N: len(xs), Size: len(xs)/keyBlocks + 1}
	offsets, ends := make([]int, blocks.Count()), make([]uint64, 2*blocks.Count())
	complete = sortkit.ShareKeys(w, blocks.Count(), func(first, end int) {
		for b := first; b < end; b++ {
			lo, hi := blocks.Bounds(b)
			if offsets[b] = encodeUnlessSorted(words[lo:hi], xs[lo:hi], key); offsets[b] >= 0 {
				encodeField[K](ends[2*b:][:1], xs[lo:], offsets[b])
				encodeField[K](ends[2*b+1:][:1], xs[hi-1:], offsets[b])
			} else if ends[2*b], ends[2*b+1] = words[lo], words[hi-1]; runs.SortedPrefix(words[lo:hi]) < hi-lo {
				falls.Store(true)
			}
		}
	})
	if sorted = !falls.Load() && slices.IsSorted(ends); complete && !sorted {
		blocks.Each(w, func(b, lo, hi int) {
			if offsets[b] >= 0 {
				encodeField[K](words[lo:hi], xs[lo:hi], offsets[b])
			}
		})
	}
	return complete, sorted
}

// mergeTail sorts xs by its encoded keys, of which the first sorted are in order.
func mergeTail[E any](xs []E, words []uint64, sorted int) {
	tail, tailWords := slices.Clone(xs[sorted:]), words[sorted:]
	if len(tail) <= sortkit.InsertionMax {
		sortkit.InsertByKeys(tail, tailWords)
	} else {
		SortByWords(nil, tail, slices.Clone(tailWords))
		Sort(nil, tailWords)
	}
	for i, x := range slices.Backward(tail) {
		at := sort.Search(sorted, func(j int) bool { return words[j] > tailWords[i] })
		copy(xs[at+i+1:], xs[at:sorted])
		xs[at+i], sorted = x, at
	}
}

// SortByWords sorts xs stably by one word for each item, and overwrites the words.
func SortByWords[E any](w *sched.Worker, xs []E, words []uint64) {
	if w == nil && len(xs) <= sortkit.MaxWords { // through a buffer, 300 items take 1.2 to 1.5 times as long
		scratch := sortkit.Borrow()
		defer scratch.Return()
		indexMask := sortIndexes(nil, words, func() []uint64 { return scratch.Words[:len(xs)] })
		sortkit.Permute(scratch, xs, scratch.Order(words, indexMask))
		return
	}
	buf := sortkit.NewBuffer(xs)
	indexMask := sortIndexes(w, words, func() []uint64 {
		if unsafe.Sizeof(xs[0]) < 8 || sortkit.HasPointers(reflect.TypeFor[E]()) {
			return sortkit.Uncleared[uint64](len(xs))
		}
		// The spare slots are not needed until the keys are done with, so they can hold
		// them meanwhile. Separate room takes 1.2 times as long. The allocator aligns it.
		return unsafe.Slice((*uint64)(unsafe.Pointer(&buf.Reserve()[0])), len(xs))
	})
	sortkit.Gather(w, buf, words, indexMask)
}
