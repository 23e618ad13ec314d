package forkjoin

import (
	"slices"
	"sync"

	"github.com/magpie/magpie/internal/sched"
)

// Fold is for states too large to make for every range, such as a histogram or a
// scratch buffer. It calls newState at most once a worker, passes each range of 0
// to n to body with a state that nobody else is using, and merges the states.
// Which ranges share a state varies, so merge must be associative and commute.
// If n is not positive, Fold returns newState().
func Fold[S any](n int, newState func() S, body func(state S, lo, hi int) S, merge func(S, S) S, opts ...Option) (result S) {
	var states idleStates[S]
	runLoop(opts, func(w *sched.Worker) {
		l := sched.Loop[none]{N: n, Grain: merged(opts).grain, NeverBlocks: true}
		l.Chunk = func(w *sched.Worker, _ none, lo, hi int) (_ none) {
			state, ok := states.take(w)
			if !ok {
				state = newState()
			}
			states.put(w, body(state, lo, hi))
			return
		}
		l.Run(w)

		if len(states.idle) == 0 {
			result = newState()
			return
		}
		// Merge in pairs, so that many large states are not merged one by one.
		for idle := states.idle; ; idle = idle[:(len(idle)+1)/2] {
			if result = idle[0].state; len(idle) == 1 {
				return
			}
			sched.For(w, len(idle)/2, 1, func(_ *sched.Worker, i, _ int) {
				idle[i].state = merge(idle[i].state, idle[len(idle)-1-i].state)
			})
		}
	})
	return result
}

// idleStates holds a fold's states between chunks. Goroutines come and go, so a
// state is not tied to one, but goes back to its last user where it can.
type idleStates[S any] struct {
	mu   sync.Mutex
	idle []idleState[S]
}

type idleState[S any] struct {
	state    S
	lastUser *sched.Worker
}

func (s *idleStates[S]) take(w *sched.Worker) (state S, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) == 0 {
		return state, false
	}
	i := max(0, slices.IndexFunc(s.idle, func(s idleState[S]) bool { return s.lastUser == w }))
	state = s.idle[i].state
	s.idle = slices.Delete(s.idle, i, i+1)
	return state, true
}

func (s *idleStates[S]) put(w *sched.Worker, state S) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, idleState[S]{state, w})
}
