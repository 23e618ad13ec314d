package forkjoin

import (
	"cmp"
	"slices"
	"sync"

	"github.com/magpie/magpie/internal/sched"
)

// Fold is for states too large to make for every range, such as a histogram or a
// scratch buffer. It calls newState at most once a worker, passes each range of 0
// to n to body with a state that nobody else is using, and merges the states.
// Which ranges share a state varies, so merge must be associative and commute. It
// is given the state that has seen more items first, and had best add the other to that.
// If n is not positive, Fold returns newState().
func Fold[S any](n int, newState func() S, body func(state S, lo, hi int) S, merge func(S, S) S, opts ...Option) (result S) {
	states := foldStates[S]{newState: newState}
	runLoop(opts, func(w *sched.Worker) {
		chunks(w, n, opts, func(lo, hi int) {
			states.add(hi-lo, func(state S) S { return body(state, lo, hi) })
		})
		result = states.merged(w, merge)
	})
	return result
}

type foldState[S any] struct {
	value S
	items int
}

// foldStates holds the states that no task is using. Goroutines come and go, so a
// state is not tied to one; but the last put is the next taken, which mostly
// keeps a state in one core's cache.
type foldStates[S any] struct {
	newState func() S
	mu       sync.Mutex
	idle     []foldState[S]
}

// add has update fold some items into a state that nobody else is using.
func (s *foldStates[S]) add(items int, update func(S) S) {
	state := s.take()
	s.put(foldState[S]{update(state.value), state.items + items})
}

func (s *foldStates[S]) take() foldState[S] {
	s.mu.Lock()
	last := len(s.idle) - 1
	if last < 0 {
		s.mu.Unlock()
		return foldState[S]{value: s.newState()}
	}
	defer s.mu.Unlock()
	state := s.idle[last]
	s.idle = slices.Delete(s.idle, last, last+1)
	return state
}

func (s *foldStates[S]) put(state foldState[S]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, state)
}

// merged merges in pairs, so that many large states are not merged one by one.
func (s *foldStates[S]) merged(w *sched.Worker, merge func(S, S) S) S {
	if len(s.idle) == 0 {
		return s.newState()
	}
	slices.Reverse(s.idle) // of equals, the one put last has probably had the larger items
	for len(s.idle) > 1 {
		states := s.idle
		slices.SortStableFunc(states, func(a, b foldState[S]) int { return cmp.Compare(b.items, a.items) })
		sched.For(w, len(states)/2, 1, func(_ *sched.Worker, i, _ int) {
			larger, smaller := states[i], states[len(states)-1-i]
			states[i] = foldState[S]{merge(larger.value, smaller.value), larger.items + smaller.items}
		})
		s.idle = states[:(len(states)+1)/2]
	}
	return s.idle[0].value
}
