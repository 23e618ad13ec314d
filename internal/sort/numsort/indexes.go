package numsort

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// An indexSort orders words that each hold an item's index in their low bits,
// under as many of the top bits of its key as fit. The index makes the sort stable.
type indexSort struct {
	indexBits int
	keys      []uint64 // by index; only kept if they do not fit in the words
}

// sortIndexes replaces the keys in words by their indexes in stable sorted
// order, to be read through the mask it returns. It calls spare, at most once,
// for room to keep the keys.
func sortIndexes(w *sched.Worker, words []uint64, spare func() []uint64) (indexMask uint64) {
	s := indexSort{indexBits: bits.Len(uint(len(words) - 1))}
	least, greatest := extremes(w, words)
	cut := s.bitsCut(least, greatest)
	if cut > 0 {
		s.keys = spare()
	}
	sortkit.Pass(w, len(words), func(lo, hi int) {
		if cut > 0 {
			copy(s.keys[lo:hi], words[lo:hi])
		}
		for i, key := range words[lo:hi] {
			words[lo+i] = s.pack(key-least, cut, uint64(lo+i))
		}
	})
	s.sort(w, words, cut)
	return s.mask()
}

func (s indexSort) mask() uint64 { return 1<<(s.indexBits&63) - 1 }

// bitsCut returns how many low bits of keys in the range have no room in a word.
func (s indexSort) bitsCut(least, greatest uint64) int {
	return max(0, bits.Len64(greatest-least)+s.indexBits-64)
}

func (s indexSort) pack(key uint64, cut int, index uint64) uint64 {
	return key>>(cut&63)<<(s.indexBits&63) | index
}

func (s indexSort) sort(w *sched.Worker, words []uint64, cut int) {
	sortNumbers(w, words, sortIntegers)
	if cut > 0 {
		s.breakTies(w, words)
	}
}

// breakTies sorts each group of words that hold the same bits of their keys.
func (s indexSort) breakTies(w *sched.Worker, words []uint64) {
	mask := s.mask()
	if w == nil || len(words) < sortkit.MinBlock {
		for lo, hi := sortkit.NextTie(words, 0, mask); lo < hi; lo, hi = sortkit.NextTie(words, hi, mask) {
			s.sortGroup(nil, words[lo:hi])
		}
		return
	}
	if w.Err() != nil {
		return
	}
	middle := words[len(words)/2]
	lo, _ := slices.BinarySearch(words, middle&^mask)
	hi := sort.Search(len(words), func(i int) bool { return words[i] > middle|mask })
	sched.Do(w,
		func(w *sched.Worker) { s.breakTies(w, words[:lo]) },
		func(w *sched.Worker) { s.breakTies(w, words[hi:]) },
		func(w *sched.Worker) { s.sortGroup(w, words[lo:hi]) })
}

// sortGroup packs a group's words again with the bits in which its keys differ.
// Through the closures of sortLongGroup, 300 pairs with many ties take 1.5 to 1.9 times as long.
func (s indexSort) sortGroup(w *sched.Worker, group []uint64) {
	if w != nil && len(group) >= ParallelMin {
		s.sortLongGroup(w, group)
	} else if least, greatest := s.keyRange(group); least != greatest {
		cut := s.bitsCut(least, greatest)
		s.repack(group, least, cut)
		s.sort(nil, group, cut)
	}
}

func (s indexSort) sortLongGroup(w *sched.Worker, group []uint64) {
	if least, greatest := extremesOfPieces(w, group, s.keyRange); least != greatest {
		cut := s.bitsCut(least, greatest)
		sortkit.Pass(w, len(group), func(lo, hi int) { s.repack(group[lo:hi], least, cut) })
		s.sort(w, group, cut)
	}
}

func (s indexSort) keyRange(words []uint64) (least, greatest uint64) {
	least = ^least
	for _, word := range words {
		key := s.keys[word&s.mask()]
		least, greatest = min(least, key), max(greatest, key)
	}
	return least, greatest
}

func (s indexSort) repack(words []uint64, least uint64, cut int) {
	for i, word := range words {
		index := word & s.mask()
		words[i] = s.pack(s.keys[index]-least, cut, index)
	}
}
