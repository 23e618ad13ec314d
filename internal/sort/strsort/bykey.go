package strsort

import (
	"encoding/binary"
	"math"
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
func SortByKey[E any](start sortkit.Starter, xs []E, by Keys) {
	if len(xs) >= sortkit.ParallelMin {
		start(func(w *sched.Worker) { sortLongByKey(w, xs, by) })
		return
	}
	scratch := sortkit.Borrow()
	defer scratch.Return()
	switch keys := scratch.Texts(len(xs)); {
	case len(xs) <= InsertionMax:
		by.Load(keys, 0)
		sortkit.InsertByKeys(xs, keys)
	case !sortkit.EachKey(start, len(xs), func(lo, hi int) { by.Load(keys[lo:hi], lo) }):
	case !runs.Mend(xs, keys, runs.Natural[string]{}, scratch):
		sortkit.Permute(scratch, xs, scratch.Order(SortTexts(scratch, keys, 0), sortkit.IndexMask))
	}
}

func sortLongByKey[E any](w *sched.Worker, xs []E, by Keys) {
	keys := make([]string, len(xs))
	if !sortkit.ShareKeys(w, len(xs), func(lo, hi int) { by.Load(keys[lo:hi], lo) }) {
		return
	}
	if by.MaybeNumbers {
		if words := asNumbers(w, keys); words != nil {
			numsort.SortByWords(w, xs, words)
			return
		}
	}
	if uint64(len(xs)) <= math.MaxUint32 {
		sortByTable[uint32](w, xs, keys)
	} else {
		sortByTable[uint64](w, xs, keys)
	}
}

// sortByTable sorts the elements' indexes, and then moves each element once.
func sortByTable[I uint32 | uint64, E any](w *sched.Worker, xs []E, keys []string) {
	order := sortkit.Uncleared[I](len(xs))
	sortkit.Pass(w, len(xs), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			order[i] = I(i)
		}
	})
	compare := func(a, b I) int { return strings.Compare(keys[a], keys[b]) }
	texts := func(indexes []I, scratch *sortkit.Scratch) []string {
		texts := scratch.Texts(len(indexes))
		for i, index := range indexes {
			texts[i] = keys[index]
		}
		return texts
	}
	runs.Sort(w, sortkit.NewBuffer(order), runs.Func[I](compare), &sorter[I]{compare, texts})
	sortkit.Gather(w, sortkit.NewBuffer(xs), order, ^I(0))
}

// asNumbers returns the keys as words, or nil unless each is eight bytes long.
func asNumbers(w *sched.Worker, keys []string) []uint64 {
	if len(keys[0]) != 8 {
		return nil
	}
	var other shim.Bool
	words := sortkit.Uncleared[uint64](len(keys))
	sortkit.Pass(w, len(keys), func(lo, hi int) {
		for i, key := range keys[lo:hi] {
			if len(key) != 8 {
				other.Store(true)
				return
			}
			words[lo+i] = binary.BigEndian.Uint64([]byte(key))
		}
	})
	if other.Load() {
		return nil
	}
	return words
}
