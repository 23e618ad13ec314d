package cmpsort

import (
	"math/bits"
	"slices"

	"github.com/magpie/magpie/internal/sort/numsort"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
	"github.com/magpie/magpie/internal/sort/strsort"
)

// sortByGuide sorts at most sortkit.MaxWords elements by the guide, and those
// that it cannot tell apart by the comparator. If the comparator disagrees with
// the result, it moves nothing and reports false.
func sortByGuide[E any](xs []E, g *guide, cmp func(a, b E) int) bool {
	scratch := sortkit.Borrow()
	defer scratch.Return()

	var words []uint64
	if g.isText() {
		words = wordsByText(xs, &g.field, scratch)
	} else {
		words = wordsByNumber(xs, g, scratch)
	}
	order, spare := scratch.Order(words, sortkit.IndexMask), scratch.Indexes[len(xs):]
	confirmed := firstDisorder(xs, order, cmp)
	if confirmed < len(order) {
		for from, to := sortkit.NextTie(words, 0, sortkit.IndexMask); from < to; from, to = sortkit.NextTie(words, to, sortkit.IndexMask) {
			if to > confirmed {
				runs.SortIndexes(xs, order[from:to], spare, cmp)
			}
		}
		if firstDisorder(xs, order, cmp) < len(order) {
			return false
		}
	}
	sortkit.Permute(scratch, xs, order)
	return true
}

func wordsByNumber[E any](xs []E, g *guide, scratch *sortkit.Scratch) []uint64 {
	words := scratch.Words[:len(xs)]
	loadKeys(words, xs, g)
	least, most := sortkit.Extremes(words)
	// The index displaces the keys' low bits, unless there is room above them.
	shift := uint(bits.LeadingZeros64(most-least)) & 63
	for i, key := range words {
		words[i] = (key-least)<<shift&^sortkit.IndexMask | uint64(i)
	}
	numsort.SortWords(words, scratch)
	return words
}

func wordsByText[E any](xs []E, f *field, scratch *sortkit.Scratch) []uint64 {
	texts := scratch.Texts(len(xs))
	for i := range xs {
		texts[i] = sortkit.ValueAt[string](&xs[i], f.offset)
	}
	if !f.descending {
		return strsort.SortTexts(scratch, texts, 0)
	}
	// Reversing both before and after keeps equal strings in order.
	slices.Reverse(texts)
	words := strsort.SortTexts(scratch, texts, 0)
	slices.Reverse(words)
	for i, word := range words {
		words[i] = word&^sortkit.IndexMask | (uint64(len(xs)-1) - word&sortkit.IndexMask)
	}
	return words
}

// firstDisorder returns the first i at which order departs from the stable order
// of xs, or len(order).
func firstDisorder[E any](xs []E, order []uint16, cmp func(a, b E) int) int {
	for i := 1; i < len(order); i++ {
		a, b := order[i-1], order[i]
		// Equal elements are in order only if their indexes are.
		if cmp(xs[a], xs[b]) >= 0 && (a > b || cmp(xs[b], xs[a]) < 0) {
			return i
		}
	}
	return len(order)
}

// guidedBy returns a quicker search, which finds each bucket by the guide and
// has the comparator confirm it.
func (s splitters[E]) guidedBy(g *guide) func(xs []E, ids []uint16) {
	sorted, cmp := s.sorted[:s.distinct], s.cmp
	keys := make([]uint64, len(sorted))
	loadKeys(keys, sorted, g)
	if !slices.IsSorted(keys) || len(slices.Compact(slices.Clone(keys))) < len(keys)*3/4 {
		return s.search // by keys that mostly tie, URLs take 1.5 times as long
	}
	tree := sortkit.NewTree(keys)
	return func(xs []E, ids []uint16) {
		var keys [sortkit.Batch]uint64
		for at := 0; at < len(xs); at += len(keys) {
			end := min(at+len(keys), len(xs))
			loadKeys(keys[:], xs[at:end], g)
			tree.Rank(&keys, ids[at:end])
		}
		for i := range xs {
			rank := min(int(ids[i]), len(sorted)-1)
			switch above := cmp(sorted[rank], xs[i]) < 0; {
			case above && rank == len(sorted)-1:
				ids[i] = uint16(2 * len(s.sorted)) // past the repeats too, as search has it
			case !above && s.common[rank] && cmp(xs[i], sorted[rank]) >= 0:
				ids[i] = uint16(2*rank + 1)
			case !above && (rank == 0 || cmp(sorted[rank-1], xs[i]) < 0):
				ids[i] = uint16(2 * rank)
			default:
				s.search(xs[i:i+1], ids[i:i+1])
			}
		}
	}
}
