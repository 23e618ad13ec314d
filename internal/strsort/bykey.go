package strsort

import (
	"math"
	"slices"
	"strings"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sortkit"
)

// SortByKey sorts xs stably by key, which it calls once for each element. Its
// extra memory is the keys, two indexes for each, and then one copy of xs. If key
// panics, xs is left as it was.
func SortByKey[E any](w *sched.Worker, xs []E, key func(E) string) {
	switch {
	case len(xs) <= insertionMax:
		insertByKey(xs, key)
	case len(xs) <= sortkit.MaxWords:
		sortLeafByKey(xs, key)
	case uint64(len(xs)) <= math.MaxUint32:
		sortByKey[uint32](w, xs, key)
	default:
		sortByKey[uint](w, xs, key)
	}
}

const insertionMax = 16

func insertByKey[E any](xs []E, key func(E) string) {
	var keys [insertionMax]string
	for i := range xs {
		keys[i] = key(xs[i])
	}
	for i := 1; i < len(xs); i++ {
		for j := i; j > 0 && keys[j] < keys[j-1]; j-- {
			keys[j], keys[j-1], xs[j], xs[j-1] = keys[j-1], keys[j], xs[j-1], xs[j]
		}
	}
}

func sortLeafByKey[E any](xs []E, key func(E) string) {
	scratch := sortkit.Borrow()
	defer scratch.Return()
	keys := scratch.Texts(len(xs))
	for i := range xs {
		keys[i] = key(xs[i])
	}
	if !slices.IsSorted(keys) {
		sortkit.Permute(xs, scratch.Order(scratch.SortTexts(keys, 0)))
	}
}

func sortByKey[I uint32 | uint, E any](w *sched.Worker, xs []E, key func(E) string) {
	keys, order := make([]string, len(xs)), make([]I, len(xs))
	// The blocks are short because a key may be costly.
	sortkit.Blocks(w, len(xs), 1<<10, func(lo, hi int) {
		if sortkit.Cancelled(w) {
			return
		}
		for i := lo; i < hi; i++ {
			keys[i], order[i] = key(xs[i]), I(i)
		}
	})
	compare := func(a, b I) int { return strings.Compare(keys[a], keys[b]) }
	sortItems(w, order, compare, func(indexes []I, scratch *sortkit.Scratch) []string {
		texts := scratch.Texts(len(indexes))
		for i, index := range indexes {
			texts[i] = keys[index]
		}
		return texts
	})
	if sortkit.Cancelled(w) {
		return
	}
	buf := sortkit.NewBuffer(xs)
	sortkit.Each(w, buf.Pieces(0, len(xs)), func(_ *sched.Worker, piece int) {
		lo, hi := buf.Piece(0, len(xs), piece)
		spare := buf.Spare(lo, hi)
		for i, from := range order[lo:hi] {
			spare[i] = xs[from]
		}
	})
	buf.Commit(w, 0, len(xs))
}
