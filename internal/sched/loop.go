package sched

import (
	"cmp"
	"slices"

	"github.com/magpie/magpie/internal/sched/shim"
)

// Loop shares out the indexes below N, in ranges.
//
// Neighbouring ranges that one member runs in turn form a part. Each part has a state,
// which starts as the zero S.
type Loop[S any] struct {
	N int
	// Grain is the size of every range but the last; 0 adapts to the cost.
	Grain int
	// InOrder has workers take from the front of the whole loop, for searches.
	InOrder bool
	// NeverBlocks says that the body cannot call Block, so a lone worker has
	// nobody to publish to.
	NeverBlocks bool
	// NoSetUp says that a call of the body costs no more than its indexes do.
	NoSetUp bool

	// Body runs one range.
	Body func(w *Worker, state S, lo, hi int) S
	// Items is a body that can stop between items, in place of Body. It does at least
	// one, returns early if [Roused], and says how far it got. It has no cost for each range.
	Items func(w *Worker, state S, lo, hi int) (_ S, next int)
	// Merge joins the states of neighbouring parts. It may be nil.
	Merge func(left, right S) S

	perWorker bool       // a stretch keeps its state when it is refilled
	skipped   shim.Int64 // how many items at the end are not needed

	// The steps on offer start at base. See [mostSteps].
	base, steps int
	offer       *offer
	firstOffer  offer
	front       shim.Int64 // if the loop is InOrder, the first step that is in no stretch
	stretches   roster[stretch[S]]
}

// For runs body over the indexes below n, in ranges of grain, or of a size that
// adapts if grain is 0.
func For(w *Worker, n, grain int, body func(w *Worker, lo, hi int)) {
	l := Loop[struct{}]{N: n, Grain: grain, Body: func(w *Worker, none struct{}, lo, hi int) struct{} {
		body(w, lo, hi)
		return none
	}}
	l.Run(w)
}

// Run runs the loop and returns its merged state.
func (l *Loop[S]) Run(w *Worker) (state S) {
	if l.runsAlone(w) {
		return l.runWhole(w, state, 0, l.N)
	}
	if l.share(w); l.Merge == nil || l.skipped.Load() > 0 {
		return state
	}
	parts := l.parts()
	slices.SortFunc(parts, func(a, b part[S]) int { return cmp.Compare(a.from, b.from) })
	return MergeAll(w, parts, func(a, b part[S]) part[S] { return part[S]{state: l.Merge(a.state, b.state)} }).state
}

// States runs the loop with at most one state a worker, and returns those that were used.
func (l *Loop[S]) States(w *Worker) (states []S) {
	if l.runsAlone(w) {
		if l.N > 0 {
			states = append(states, l.runWhole(w, *new(S), 0, l.N))
		}
		return states
	}
	l.perWorker = true
	l.share(w)
	for _, p := range l.parts() {
		states = append(states, p.state)
	}
	return states
}

// parts returns the parts of all stretches, once the loop has ended.
func (l *Loop[S]) parts() (parts []part[S]) {
	for i := range l.stretches.size() {
		if e := l.stretches.at(i); e != nil {
			if parts = append(parts, e.item.parts...); e.item.part.begun {
				parts = append(parts, e.item.part)
			}
		}
	}
	return parts
}

// Stop skips the ranges that have not started. Run's result is then meaningless.
func (l *Loop[S]) Stop() { l.StopAt(0) }

// StopAt is Stop for the ranges that start at or after item i.
func (l *Loop[S]) StopAt(i int) {
	for seen := l.skipped.Load(); seen < int64(l.N-i); seen = l.skipped.Load() {
		l.skipped.CompareAndSwap(seen, int64(l.N-i))
	}
}

// End returns the lowest item given to StopAt, or N.
func (l *Loop[S]) End() int { return l.N - int(l.skipped.Load()) }

func (l *Loop[S]) runsAlone(w *Worker) bool {
	w.mustBeOwn()
	return l.N <= max(1, l.Grain) || l.NeverBlocks && l.Grain == 0 && w.Width() == 1
}

// runWhole runs a range that cannot be shared.
func (l *Loop[S]) runWhole(w *Worker, state S, lo, hi int) S {
	if l.Items == nil && lo < hi {
		return l.Body(w, state, lo, hi)
	}
	for lo < min(hi, l.End()) {
		if state, lo = l.Items(w, state, lo, hi); Roused(w) {
			w.renewCredit()
		}
	}
	return state
}

// A part is the neighbouring ranges that share one state.
type part[S any] struct {
	from  int  // its first step
	begun bool // it has had a range
	state S
}

// MergeAll merges one or more states in order, in a tree. A merge may be costly,
// so it forks.
func MergeAll[S any](w *Worker, states []S, merge func(left, right S) S) S {
	const fewStates = 3 // of which no two merges could run at once
	if half := len(states) / 2; len(states) > fewStates {
		return merge(Join(w, func(w *Worker, states []S) S { return MergeAll(w, states, merge) }, states[:half], states[half:]))
	}
	state := states[0]
	for _, next := range states[1:] {
		state = merge(state, next)
	}
	return state
}
