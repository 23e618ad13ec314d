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
		var extents []extent
		keys, extents = all.contents()
		groups = make([][]E, len(extents))
		sched.Blocks{N: len(extents), Size: shortBlock}.Each(w, func(_, lo, hi int) {
			for i, s := range extents[lo:hi] {
				groups[lo+i] = members[s.start : s.start+s.size : s.start+s.size]
			}
		})
	})
	return keys, groups
}

// An extent is where the members of a group lie.
type extent struct{ start, size int }

// arrange copies xs so that the elements with equal keys lie together, as a counting sort
// does. A tally counts each key, and tells each summary where its members of each group go.
// Then the summaries move their rows there, in parallel. lookUps is how many keys the
// caller is going to look up in groups.
func arrange[E any, K comparable](w *sched.Worker, grain int, xs []E, key func(E) K, lookUps int) (groups *table[K, extent], members []E) {
	var taken shim.Int64
	entries := sortkit.Uncleared[uint16](len(xs))
	t := &tally[K, extent]{
		n: len(xs), lookUps: lookUps,
		read:     func(keys []K, extents []extent, lo int) { readKeys(keys, extents, xs[lo:], key, extent{size: 1}) },
		combine:  func(a, b extent) extent { return extent{size: a.size + b.size} },
		addRows:  func(t *table[K, extent], lo, hi int) { enterRows(t, xs[lo:hi], key, entries[lo:hi]) },
		entries:  entries,
		layOut:   func(totals []extent) { layOut(totals, &taken) },
		shareOut: shareOut,
	}
	groups = t.run(w, grain)
	members = sortkit.Uncleared[E](len(xs))
	if t.summaries == nil {
		move(members, xs, entries, slices.Clone(groups.totals[1:1+groups.count]))
		return groups, members
	}
	sortkit.Each(w, len(t.summaries), func(_ *sched.Worker, i int) {
		s := t.summaries[i]
		positions := s.positions // of each row's entry
		if !s.raw {
			positions = entries[s.lo:s.hi]
			for row, entry := range positions {
				positions[row] = s.positions[entry]
			}
		}
		move(members, xs[s.lo:s.hi], positions, s.values)
	})
	return groups, members
}

// layOut puts the extents one after another. taken counts the members that have been
// given room so far, by all the parts.
func layOut(extents []extent, taken *shim.Int64) {
	size := 0
	for _, s := range extents {
		size += s.size
	}
	start := int(taken.Add(int64(size))) - size
	for i := range extents {
		extents[i].start = start
		start += extents[i].size
	}
}

// shareOut gives each entry the start of its share of a group, and the size of
// the whole. So a key's first entry ends up with the extent of its group.
func shareOut(entries []extent, ids []uint32, groups []extent) {
	for i, id := range ids[:len(entries)] {
		share := entries[i].size
		entries[i] = groups[id]
		groups[id].start += share
	}
}

// move puts each element at the start of its entry's extent, and advances that.
func move[E any](members, xs []E, entries []uint16, extents []extent) {
	xs = xs[:len(entries)]
	for i, entry := range entries {
		next := &extents[entry].start
		members[*next] = xs[i]
		*next++
	}
}
