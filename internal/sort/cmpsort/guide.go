package cmpsort

import (
	"math/bits"
	"reflect"
	"slices"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// A guide predicts the comparator from a field, or from several in turn. It is
// only ever a guess. The comparator confirms every result, so a wrong guess costs
// time and nothing else.
type guide struct {
	field
	// leads are fields of few values that the comparator looks at first, as team is
	// in an order by team and then by name. They take the top bits of the 64-bit key.
	// To make room, the field itself is clamped to least…most, the range of a sample.
	leads       []lead
	least, most uint64
	// fewValues says that the sample had so few that a partition or two will do.
	fewValues bool
}

// A lead enters a key as its rank among the values that a sample showed.
type lead struct {
	field
	values []uint64
	tree   sortkit.Tree
}

// isText reports whether the guide is one string, which can be read to its end.
func (g *guide) isText() bool { return g.kind == reflect.String && len(g.leads) == 0 }

// isNumber reports whether the guide is one number.
func (g *guide) isNumber() bool { return g.kind != reflect.String && len(g.leads) == 0 }

// guess returns a guide to the order of xs, or nil. known, if not nil, is the
// guide of a range around xs.
func (s *sorter[E]) guess(w *sched.Worker, xs []E, known *guide) *guide {
	if len(xs) < sortkit.Batch {
		return nil
	}
	e := s.examine(w, xs, sortkit.FuncSample)
	best, moves := e.bestField(nil)
	alone := moves > e.unexplained/2
	if known != nil && len(known.leads) > 0 && (!alone || best.kind != reflect.String) {
		return known // guessing again takes 1.05 times as long
	}
	if 0 < moves && moves < e.unexplained && len(xs) >= leadsMin {
		if g := s.guessLeads(w, xs); g != nil {
			return g
		}
	}
	if !alone {
		return nil
	}
	return &guide{field: best, fewValues: e.unexplained < fewValuesMax}
}

// guessLeads takes a sample so large that neighbours in it tie on the comparator's
// first fields, and so show its later ones.
func (s *sorter[E]) guessLeads(w *sched.Worker, xs []E) *guide {
	n := min(len(xs)/leadsShare, leadsMin)
	e := s.examine(w, xs, n)
	tied, steps := slices.Repeat([]bool{true}, n), e.unexplained

	var g guide
	for f, moves := e.bestField(tied); moves > 0; {
		loadField(e.keys, e.sample, &f)
		for i := 1; i < n; i++ {
			tied[i] = tied[i] && e.keys[i] == e.keys[i-1]
		}
		e.unexplained -= moves
		slices.Sort(e.keys)
		values := slices.Clone(slices.Compact(e.keys))
		g.field, g.least, g.most = f, values[0], values[len(values)-1]
		if e.unexplained <= 0 || len(g.leads) == maxLeads || len(values) > n/2 {
			break
		}
		if f, moves = e.bestField(tied); moves > 0 {
			g.leads = append(g.leads, lead{g.field, values, sortkit.NewTree(values)})
		}
	}
	if len(g.leads) == 0 || e.unexplained > steps/2 {
		return nil
	}
	return &g
}

// loadKeys sets keys[i] to a number that the guide expects to rise with xs[i].
func loadKeys[E any](keys []uint64, xs []E, g *guide) {
	loadField(keys, xs, &g.field)
	if len(g.leads) == 0 {
		return
	}
	keys = keys[:len(xs)]
	g.alignTop(keys)
	var values [sortkit.Batch]uint64
	for at := 0; at < len(xs); at += len(values) {
		end := min(at+len(values), len(xs))
		for i := len(g.leads) - 1; i >= 0; i-- {
			loadField(values[:], xs[at:end], &g.leads[i].field)
			g.leads[i].prepend(keys[at:end], &values)
		}
	}
}

// alignTop moves the bits in which keys differ to the top, so that only unimportant
// bits are lost when the leads push them down.
func (g *guide) alignTop(keys []uint64) {
	shift := uint(bits.LeadingZeros64(g.most-g.least)) & 63
	for i, key := range keys {
		keys[i] = (min(max(key, g.least), g.most) - g.least) << shift
	}
}

// prepend puts the rank of each value in front of its key. Values that the sample
// missed get a key between its values and nothing more, which leaves their order to
// the comparator.
func (l *lead) prepend(keys []uint64, values *[sortkit.Batch]uint64) {
	var ranks [sortkit.Batch]uint16
	l.tree.Rank(values, ranks[:len(keys)])
	width := uint(bits.Len(uint(2 * len(l.values))))
	for i, key := range keys {
		rank := int(ranks[i])
		keys[i] = uint64(2*rank) << (64 - width)
		if rank < len(l.values) && l.values[rank] == values[i] {
			keys[i] |= 1<<(64-width) | key>>width
		}
	}
}
