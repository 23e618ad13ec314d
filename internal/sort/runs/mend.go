package runs

import (
	"slices"

	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Mend sorts at most [sortkit.MaxWords] items stably by their keys, if all but a few
// strays are in order, as they are when one value dominates. Otherwise it moves
// nothing and reports false, after a few comparisons if the input is random.
// keys may be xs itself, and is otherwise left as it was. If scratch is nil it borrows one.
func Mend[E, K any](xs []E, keys []K, order Order[K], scratch *sortkit.Scratch) bool {
	sorted := order.sortedPrefix(keys)
	if sorted >= len(xs) {
		return true
	}
	if len(xs) > sortkit.MaxWords {
		return false
	}
	if scratch == nil {
		scratch = sortkit.Borrow()
		defer scratch.Return()
	}
	room := func(i int) []uint16 { return scratch.Indexes[i*len(xs):][:len(xs)] }
	kept, holes, ok := findStrays(keys, order, identity(room(0)[:sorted]), room(1)[:0])
	if !ok || len(holes) == 0 { // an inconsistent comparator may leave none
		return false
	}
	// Indexes break ties, for stability.
	precedes := func(a, b uint16) bool {
		return a < b && !order.less(keys[b], keys[a]) || a > b && order.less(keys[a], keys[b])
	}
	slices.Sort(holes)
	strays, ranks := append(room(2)[:0], holes...), room(3)
	SortIndexes(keys, strays, ranks, order.comparator())
	rank := len(kept)
	for i, stray := range slices.Backward(strays) {
		rank -= gallop(rank, func(back int) bool { return precedes(kept[rank-1-back], stray) })
		ranks[i] = uint16(rank)
	}
	moveStrays(xs, holes, strays, ranks)
	return true
}

// findStrays extends kept, the indexes of a sorted prefix, to those of a sorted
// subsequence, and appends the other indexes to strays. It gives up if they are many.
func findStrays[K any](keys []K, order Order[K], kept, strays []uint16) (_, _ []uint16, ok bool) {
	for next := len(kept); next < len(keys); {
		last := len(kept) - 1
		switch {
		case last < 0 || !order.less(keys[next], keys[kept[last]]):
			for end := next + order.sortedPrefix(keys[next:]); next < end; next++ {
				kept = append(kept, uint16(next))
			}
		case len(strays) > mendSlack+next/mendShare:
			return nil, nil, false
		case last == 0 || !order.less(keys[next], keys[kept[last-1]]):
			kept, strays = kept[:last], append(strays, kept[last])
		case next+1 == len(keys) || !order.less(keys[next+1], keys[kept[last]]):
			strays, next = append(strays, uint16(next)), next+1
		default: // either may be the stray
			kept, strays, next = kept[:last], append(strays, kept[last], uint16(next)), next+1
		}
	}
	return kept, strays, true
}

// moveStrays puts xs[strays[i]] after ranks[i] of the other items. holes is strays
// in ascending order.
func moveStrays[E any](xs []E, holes, strays, ranks []uint16) {
	taken := make([]E, len(strays))
	for i, stray := range strays {
		taken[i] = xs[stray]
	}
	end := int(holes[0])
	for i, next := range append(holes[1:], uint16(len(xs))) {
		end += copy(xs[end:], xs[holes[i]+1:next])
	}
	for i := len(taken) - 1; i >= 0; i-- {
		at := int(ranks[i])
		copy(xs[at+i+1:], xs[at:end])
		xs[at+i], end = taken[i], at
	}
}
