package forkjoin

import "github.com/magpie/magpie/internal/sched"

// Fold is for states too large to make for every range, such as a histogram or a
// scratch buffer. It calls newState at most once a worker, passes each range of 0
// to n to body with a state that nobody else is using, and merges the states.
// Which ranges share a state varies, so merge must be associative and commute. It
// is given the state that has seen more items first, and had best add the other to that.
// If n is not positive, Fold returns newState().
func Fold[S any](n int, newState func() S, body func(state S, lo, hi int) S, merge func(S, S) S, opts ...Option) (result S) {
	l := newLoop[foldState[S]](n, opts)
	l.Body = func(_ *sched.Worker, s foldState[S], lo, hi int) foldState[S] {
		s = s.with(hi-lo, newState)
		s.value = body(s.value, lo, hi)
		return s
	}
	runLoop(opts, func(w *sched.Worker) { result = mergeStates(w, l.States(w), newState, merge) })
	return result
}

// A foldState is a user's state, which is made when it gets its first items.
type foldState[S any] struct {
	value S
	items int
}

// with returns s ready for more items.
func (s foldState[S]) with(items int, newState func() S) foldState[S] {
	if s.items == 0 {
		s.value = newState()
	}
	s.items += items
	return s
}

// mergeStates merges in a tree, so that many large states are not merged one by one.
func mergeStates[S any](w *sched.Worker, states []foldState[S], newState func() S, merge func(S, S) S) S {
	if len(states) == 0 {
		return newState()
	}
	return sched.MergeAll(w, states, func(a, b foldState[S]) foldState[S] {
		if a.items < b.items {
			a, b = b, a
		}
		return foldState[S]{merge(a.value, b.value), a.items + b.items}
	}).value
}
