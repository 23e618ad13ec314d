package forkjoin

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/magpie/magpie/internal/sched"
)

// Reduce cuts 0 to n into ranges, calls leaf on each, and combines neighbouring
// results, left before right. combine must be associative but need not commute.
// If n is not positive, Reduce returns leaf(0, 0).
//
// The ranges and the order of combining depend only on n and [Grain], so a sum of
// floats has the same bits on every run and at every worker count.
func Reduce[R any](n int, leaf func(lo, hi int) R, combine func(R, R) R, opts ...Option) (result R) {
	runLoop(opts, func(w *sched.Worker) {
		if n <= 0 {
			result = leaf(0, 0)
			return
		}
		// Enough leaves to balance a few costly items, few enough to cost cheap ones little.
		size := max(1, min(n/64, isqrt(n)/2))
		t := &tree[R]{blocks{n, cmp.Or(merged(opts).grain, size)}, leaf, combine}
		l := sched.Loop[R]{N: t.count(), Unit: t.size, NeverBlocks: true, Chunk: t.reduce, Combine: combine}
		result = l.Run(w)
	})
	return result
}

type tree[R any] struct {
	blocks
	leaf    func(lo, hi int) R
	combine func(R, R) R
}

// reduce halves the leaves just as sched.Loop does, so the tree is the same
// wherever the loop stops forking.
func (t *tree[R]) reduce(w *sched.Worker, first, end int) R {
	if end-first == 1 {
		return t.leaf(t.bounds(first))
	}
	mid := first + (end-first)/2
	return t.combine(t.reduce(w, first, mid), t.reduce(w, mid, end))
}

// Scan replaces each element by the combination of all up to and including it.
// combine must be associative, and is called about twice an element. As with
// [Reduce], the order of combining depends only on the length and [Grain].
func Scan[S ~[]E, E any](xs S, combine func(E, E) E, opts ...Option) {
	parts := blocks{len(xs), cmp.Or(merged(opts).grain, max(2, isqrt(len(xs))))}
	runLoop(opts, func(w *sched.Worker) {
		parts.each(w, func(_, lo, hi int) { scanSerially(xs[lo:hi], combine) })
		// Finish the last element of each block, and then the rest from those.
		for b := 1; b < parts.count(); b++ {
			lo, hi := parts.bounds(b)
			xs[hi-1] = combine(xs[lo-1], xs[hi-1])
		}
		parts.each(w, func(b, lo, hi int) {
			if b > 0 {
				prepend(xs[lo-1], xs[lo:hi-1], combine)
			}
		})
	})
}

func scanSerially[E any](xs []E, combine func(E, E) E) {
	sum := xs[0]
	for i := 1; i < len(xs); i++ {
		sum = combine(sum, xs[i])
		xs[i] = sum
	}
}

func prepend[E any](before E, xs []E, combine func(E, E) E) {
	for i := range xs {
		xs[i] = combine(before, xs[i])
	}
}

func isqrt(n int) int { return int(math.Sqrt(float64(n))) }

// Fold is for states too large to make for every range, such as a histogram or a
// scratch buffer. It calls newState at most once a worker, passes each range of 0
// to n to body with a state that nobody else is using, and merges the states.
// Which ranges share a state varies, so merge must be associative and commute.
// If n is not positive, Fold returns newState().
func Fold[S any](n int, newState func() S, body func(state S, lo, hi int) S, merge func(S, S) S, opts ...Option) (result S) {
	var states idleStates[S]
	runLoop(opts, func(w *sched.Worker) {
		l := sched.Loop[none]{N: n, Grain: merged(opts).grain, NeverBlocks: true}
		l.Chunk = func(w *sched.Worker, lo, hi int) (_ none) {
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
		merging := sched.Loop[S]{N: len(states.idle), Grain: 2, Combine: merge}
		merging.Chunk = func(_ *sched.Worker, lo, hi int) S {
			if hi-lo == 1 {
				return states.idle[lo].state
			}
			return merge(states.idle[lo].state, states.idle[lo+1].state)
		}
		result = merging.Run(w)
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
