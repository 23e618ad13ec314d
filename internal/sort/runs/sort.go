// Package runs finds and uses the order that an input already has: long runs,
// which it merges or weaves; a few strays in sorted input; and one value in most positions.
//
// A nil *sched.Worker stands for serial work outside any job. A call that is
// cancelled, or whose comparator panics or is inconsistent, ends and leaves a
// permutation of its input.
package runs

import (
	"slices"
	"sort"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// A Method sorts what has no long runs.
type Method[E any] interface {
	Sort(w *sched.Worker, buf sortkit.Buffer[E])
	// IsQuick reports whether Sort costs xs only a few comparisons an element, and so
	// less than several rounds of merging.
	IsQuick(xs []E) bool
}

// Sort sorts buf by merging its long runs, or weaving them. It leaves what lies
// between them to rest, and is stable if that and the order are. It costs next to
// nothing on input without long runs.
func Sort[E any](w *sched.Worker, buf sortkit.Buffer[E], order Order[E], rest Method[E]) {
	m := merger[E]{
		xs:       buf.Items,
		sortRest: func(w *sched.Worker, lo, hi int) { rest.Sort(w, buf.Slice(lo, hi)) },
		merge:    func(w *sched.Worker, lo, mid, hi int) { MergeAdjacent(w, buf.Slice(lo, hi), mid-lo, Block, order) },
	}
	takesSpareSlots := func(r run) bool { return r.dir == unsorted && r.len() > sortkit.MaxWords }
	switch runs := find(w, buf.Items, order); {
	case !interleave(buf.Items, runs, order) || !rest.IsQuick(buf.Items):
		m.sort(w, runs)
	case w != nil && len(runs) <= sortkit.Batch && !slices.ContainsFunc(runs, takesSpareSlots):
		sortkit.Each(w, len(runs), func(w *sched.Worker, i int) { m.sort(w, runs[i:i+1]) })
		weave(w, buf.Items, runs, order, rest)
	default:
		rest.Sort(w, buf)
	}
}

// A merger sorts xs, given its runs, a sort for the unsorted ones and a merge of two neighbours.
type merger[E any] struct {
	xs       []E
	sortRest func(w *sched.Worker, lo, hi int)
	merge    func(w *sched.Worker, lo, mid, hi int)
}

func (m *merger[E]) sort(w *sched.Worker, runs []run) {
	lo, hi := runs[0].lo, runs[len(runs)-1].hi
	if len(runs) == 1 {
		switch runs[0].dir {
		case unsorted:
			m.sortRest(w, lo, hi)
		case falling:
			sortkit.Reverse(w, m.xs[lo:hi])
		}
		return
	}
	// Cutting nearest the middle element keeps long runs near the root, where they
	// take part in few merges.
	cut := 1 + sort.Search(len(runs)-2, func(i int) bool { return runs[i+1].lo+runs[i+1].len()/2 > lo+(hi-lo)/2 })
	if w == nil || hi-lo < sortkit.MinBlock {
		m.sort(w, runs[:cut])
		m.sort(w, runs[cut:])
	} else {
		sched.Do(w, func(w *sched.Worker) { m.sort(w, runs[:cut]) }, func(w *sched.Worker) { m.sort(w, runs[cut:]) })
	}
	m.merge(w, lo, runs[cut].lo, hi)
}
