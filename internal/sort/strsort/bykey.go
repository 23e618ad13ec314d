package strsort

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/numsort"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Keys says how to get the keys of a sort.
type Keys struct {
	// Load fills keys with those of the elements from first on.
	Load func(keys []string, first int)
	// MaybeNumbers lets keys that are all eight bytes long be sorted as numbers,
	// which takes 0.6 of the time, and eight bytes more for each.
	MaybeNumbers bool
}

// SortByKey sorts xs stably. It loads each key once, before it moves any element.
// Its extra memory is the keys, two indexes for each, and then one copy of xs.
// w may be nil only if xs is shorter than [sortkit.ParallelMin].
func SortByKey[E any](w *sched.Worker, start sortkit.Starter, xs []E, by Keys) {
	if w == nil {
		scratch := sortkit.Borrow()
		defer scratch.Return()
		keys := scratch.Texts(len(xs))
		if sortkit.EachKey(nil, start, len(xs), func(lo, hi int) { by.Load(keys[lo:hi], lo) }) && !slices.IsSorted(keys) {
			sortkit.Permute(xs, scratch.Order(SortTexts(scratch, keys, 0)))
		}
		return
	}
	keys, complete := loadTable(w, len(xs), by)
	if !complete {
		return
	}
	if by.MaybeNumbers {
		if words := keys.numbers(w, len(xs)); words != nil {
			numsort.SortByWords(w, xs, words)
			return
		}
	}
	if uint64(len(xs)) <= math.MaxUint32 {
		sortByTable[uint32](w, xs, keys)
	} else {
		sortByTable[uint](w, xs, keys)
	}
}

// sortByTable sorts the elements' indexes, and then moves each element once.
func sortByTable[I uint32 | uint, E any](w *sched.Worker, xs []E, keys keyTable) {
	order := sortkit.Uncleared[I](len(xs))
	sortkit.Pass(w, len(xs), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			order[i] = I(i)
		}
	})
	compare := func(a, b I) int { return strings.Compare(keyAt(keys, a), keyAt(keys, b)) }
	texts := func(indexes []I, scratch *sortkit.Scratch) []string {
		texts := scratch.Texts(len(indexes))
		for i, index := range indexes {
			texts[i] = keyAt(keys, index)
		}
		return texts
	}
	runs.Sort(w, sortkit.NewBuffer(order), 0, len(order), runs.Func[I](compare), rangeSort(compare, texts))
	sortkit.NewBuffer(xs).Rearrange(w, func(spare []E, lo int) {
		for i, from := range order[lo : lo+len(spare)] {
			spare[i] = xs[from]
		}
	})
}

// A keyTable holds keys in blocks, so that no one goroutine has to clear them all.
type keyTable [][]string

func keyAt[I int | uint32 | uint](keys keyTable, index I) string {
	return keys[index/sortkit.MaxBlock][index%sortkit.MaxBlock]
}

func loadTable(w *sched.Worker, n int, by Keys) (keys keyTable, complete bool) {
	blocks := sched.Blocks{N: n, Size: sortkit.MaxBlock}
	table := make(keyTable, blocks.Count())
	sortkit.EachBlock(w, blocks, func(b, lo, hi int) { table[b] = make([]string, hi-lo) })
	return table, sortkit.EachKey(w, nil, n, func(lo, hi int) {
		for lo < hi {
			part := table[lo/sortkit.MaxBlock][lo%sortkit.MaxBlock:]
			part = part[:min(len(part), hi-lo)]
			by.Load(part, lo)
			lo += len(part)
		}
	})
}

// numbers returns the n keys as words, or nil unless each is eight bytes long.
func (keys keyTable) numbers(w *sched.Worker, n int) []uint64 {
	if len(keys[0][0]) != 8 {
		return nil
	}
	var other shim.Bool
	words := sortkit.Uncleared[uint64](n)
	sortkit.Each(w, len(keys), func(_ *sched.Worker, b int) {
		for i, key := range keys[b] {
			if len(key) != 8 {
				other.Store(true)
				return
			}
			words[b*sortkit.MaxBlock+i] = binary.BigEndian.Uint64([]byte(key))
		}
	})
	if other.Load() {
		return nil
	}
	return words
}
