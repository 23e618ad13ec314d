package future

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/internal/executor/outcome"
)

// Completion is the value of one of the futures given to [AsCompleted].
type Completion[R any] struct {
	Index int // the future's position among them, or -1 if the wait itself failed
	Value R   // what the future's Get returns
}

// AsCompleted yields the result and the error of each future, in the order in which
// they complete. Those that are complete already come first, in their own order.
//
// If ctx ends while it waits, it yields the context's error with the index -1, and
// ends. Neither that nor a break cancels a future. Inside a pool's task, pass the
// task's context, as for [Future.Get].
func AsCompleted[R any](ctx context.Context, futures ...*Future[R]) iter.Seq2[Completion[R], error] {
	futures = slices.Clone(futures)
	return func(yield func(Completion[R], error) bool) {
		a := arrivals{pending: nodes(futures)}
		loop := outcome.Derive[struct{}](nodes(futures)...)
		defer loop.Settle(outcome.Result[struct{}]{})
		for i, in := range a.pending {
			outcome.Notify(in.When(outcome.Listener{For: loop.Node(), Fire: func() []outcome.Listener { return a.add(i) }}))
		}
		for range futures {
			i, err := a.next(ctx)
			if err != nil {
				yield(Completion[R]{Index: -1}, err)
				return
			}
			if r := futures[i].cell().Read(); !yield(Completion[R]{i, r.Value}, r.Err) {
				return
			}
		}
	}
}

// A task that waits lends its place to the oldest few futures only: to consider all of 3,000
// at every wait takes 34 times as long. Those few may be promises that need no place, so
// while none completes, the task considers more and more.
const (
	firstCandidates = 16
	candidateGrowth = 8
	growEvery       = time.Millisecond
)

// arrivals is a queue of the indexes of complete futures, with one reader.
type arrivals struct {
	pending []*outcome.Node // the reader's alone: at least the futures that are not complete

	mu      sync.Mutex
	indexes []int
	wakeUp  *outcome.Cell[struct{}] // what the reader last waited for
}

func (a *arrivals) add(i int) (listeners []outcome.Listener) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.indexes = append(a.indexes, i)
	if a.wakeUp != nil {
		listeners, _ = a.wakeUp.Settle(outcome.Result[struct{}]{})
	}
	return listeners
}

// next waits for an index. It waits on a future of its own, derived from the candidates,
// because that is how a task comes to lend them its place.
func (a *arrivals) next(ctx context.Context) (int, error) {
	for most := firstCandidates; ; most *= candidateGrowth {
		a.mu.Lock()
		if len(a.indexes) > 0 {
			i := a.indexes[0]
			a.indexes = a.indexes[1:]
			a.mu.Unlock()
			return i, nil
		}
		var candidates []*outcome.Node
		if executor.InTask(ctx) {
			candidates = a.oldestPending(most)
		}
		wakeUp := outcome.Derive[struct{}](candidates...)
		a.wakeUp = wakeUp
		a.mu.Unlock()
		wakeUp.Node().AddChoices(len(candidates))
		if len(candidates) == most {
			wakeUp.Node().AddChoices(1) // the timer
			timer := time.AfterFunc(growEvery, func() { wakeUp.Settle(outcome.Result[struct{}]{}) })
			wakeUp.Node().Finally(func() { timer.Stop() })
		}
		if _, err := wakeUp.Get(ctx); err != nil {
			return 0, err
		}
	}
}

// oldestPending returns up to n futures that are not complete, and forgets the complete ones among them.
func (a *arrivals) oldestPending(n int) (oldest []*outcome.Node) {
	seen := 0
	for ; seen < len(a.pending) && len(oldest) < n; seen++ {
		if !a.pending[seen].IsComplete() {
			oldest = append(oldest, a.pending[seen])
		}
	}
	a.pending = a.pending[seen-len(oldest):]
	copy(a.pending, oldest)
	return oldest
}
