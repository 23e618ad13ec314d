package keyed

import (
	"slices"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Group returns the distinct keys of xs, and for each a slice of the elements that
// have it, in their order.
//
// The groups are cut from one copy of xs, so keeping one keeps the memory of all;
// appending to one does not disturb the others. The extra memory is that of [Reduce]
// with two ints for a value, and 2 bytes an element.
func Group[E any, K comparable](xs []E, key func(E) K, opts ...forkjoin.Option) (keys []K, groups [][]E) {
	inJob(opts, func(w *sched.Worker, grain int) {
		all, members := arrange(w, grain, xs, key, 0)
		var spans []span
		keys, spans = all.contents()
		groups = make([][]E, len(spans))
		sortkit.EachBlock(w, sched.Blocks{N: len(spans), Size: shortBlock}, func(_, lo, hi int) {
			for i, s := range spans[lo:hi] {
				groups[lo+i] = members[s.start : s.start+s.size : s.start+s.size]
			}
		})
	})
	return keys, groups
}

// A span is where the members of a group lie.
type span struct{ start, size int }

// arrange copies xs so that the elements with equal keys lie together. It counts
// each key, gives each entry of each sheet the start of its share of the group's
// span, and then has the sheets move their rows there. The caller is going to look up
// so many keys in groups.
func arrange[E any, K comparable](w *sched.Worker, grain int, xs []E, key func(E) K, lookUps int) (groups *table[K, span], members []E) {
	var taken shim.Int64
	entries := sortkit.Uncleared[uint16](len(xs))
	t := &tally[K, span]{
		n: len(xs), lookUps: lookUps,
		read: func(keys []K, spans []span, lo int) {
			apply(keys, xs[lo:], key)
			for i := range spans {
				spans[i] = span{size: 1}
			}
		},
		combine:   func(a, b span) span { return span{size: a.size + b.size} },
		absorb:    func(t *table[K, span], lo, hi int) { enterRows(t, xs[lo:hi], key, entries[lo:hi]) },
		entries:   entries,
		complete:  func(totals []span) { layOut(totals, &taken) },
		writeBack: shareOut,
	}
	groups = t.run(w, grain)
	members = sortkit.Uncleared[E](len(xs))
	if t.sheets == nil {
		move(members, xs, entries, slices.Clone(groups.totals[1:1+groups.count]))
		return groups, members
	}
	sortkit.EachBlock(w, sched.Blocks{N: len(t.sheets), Size: 1}, func(i, _, _ int) {
		s := t.sheets[i]
		entries := s.places
		if !s.raw {
			entries = t.entries[s.lo:s.hi]
			for row, entry := range entries {
				entries[row] = s.places[entry]
			}
		}
		move(members, xs[s.lo:s.hi], entries, s.values)
	})
	return groups, members
}

// layOut starts the spans one after another, in room that it adds to taken.
func layOut(spans []span, taken *shim.Int64) {
	size := 0
	for _, s := range spans {
		size += s.size
	}
	start := int(taken.Add(int64(size))) - size
	for i := range spans {
		spans[i].start = start
		start += spans[i].size
	}
}

// shareOut gives each entry the start of its share of a group, and the size of
// the whole. So a key's first entry ends up with the span of its group.
func shareOut(entries []span, ids []uint32, groups []span) {
	for i, id := range ids[:len(entries)] {
		share := entries[i].size
		entries[i] = groups[id]
		groups[id].start += share
	}
}

// move puts each element at the start of its entry's span, and advances that.
func move[E any](members, xs []E, entries []uint16, spans []span) {
	xs = xs[:len(entries)]
	for i, entry := range entries {
		next := &spans[entry].start
		members[*next] = xs[i]
		*next++
	}
}
