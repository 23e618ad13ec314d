package executor

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Waits can form two kinds of cycle, and each has its own way out.
//
// In a cycle of places, full pools have tasks that wait for each other's. A place can be
// lent, and a needless loan does no harm, so it is enough to know which pools wait for
// which. Where a request closes a cycle among those, the pool grants it from any idle
// place. Pools whose waits go one way only never lend to each other's tasks.
//
// In a cycle of keys nothing can be lent, so one wait has to fail. That must never happen
// needlessly, so keywait.go follows the waits from task to task.
var cycles struct {
	mu       sync.Mutex   // guards every executor's waitsFor, and failing a wait; no lock is taken under it
	keyWaits atomic.Int64 // how many waits are for a task that needs a key
}

// record notes that w waits for t. It needs the lock of t's executor.
func (w *Waiter) record(t *Task) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended.Load() || w.holdsBack {
		return
	}
	w.awaited = AppendLive(w.awaited, t, (*Task).isFinished)
	if t.needsKey() && !w.forKey {
		w.forKey = true
		cycles.keyWaits.Add(1)
	}
}

// addEdge notes that w waits for a task of to. If that closes a cycle of pools, they
// grant the requests that they could not before. The caller holds no lock.
func (w *Waiter) addEdge(to *Executor) {
	if w == nil || to == w.task.exec {
		return
	}
	if reached := w.countEdge(to); slices.Contains(reached, w.task.exec) {
		for _, e := range reached {
			e.lock()
			e.dispatch()
			e.unlock()
		}
	}
}

// countEdge returns all that w's pool waits for, if it did not wait for to before.
func (w *Waiter) countEdge(to *Executor) (reached []*Executor) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended.Load() || slices.Contains(w.pools, to) {
		return nil
	}
	w.pools = append(w.pools, to)
	cycles.mu.Lock()
	defer cycles.mu.Unlock()
	from := w.task.exec
	if from.waitsFor[to]++; from.waitsFor[to] > 1 || len(to.waitsFor) == 0 {
		return nil
	}
	return from.reachable()
}

// forget marks w as ended, and undoes record and addEdge.
func (w *Waiter) forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended.Store(true)
	if w.forKey {
		cycles.keyWaits.Add(-1)
	}
	from := w.task.exec
	for _, to := range w.pools {
		cycles.mu.Lock()
		if from.waitsFor[to]--; from.waitsFor[to] == 0 {
			delete(from.waitsFor, to)
		}
		cycles.mu.Unlock()
	}
	w.awaited, w.pools = nil, nil
}

// reachable returns the executors that e waits for, directly or not. It needs cycles.mu.
func (e *Executor) reachable() (found []*Executor) {
	for i, at := 0, e; ; i++ {
		for to := range at.waitsFor {
			if !slices.Contains(found, to) {
				found = append(found, to)
			}
		}
		if i == len(found) {
			return found
		}
		at = found[i]
	}
}

func (l *lending) addForeign(r request) {
	from := r.waiter.task.exec
	if l.foreign[from] == nil {
		l.foreign[from] = new(requests)
	}
	l.foreign[from].add(r)
}

// nextOnCycle returns a task to start for a pool that e waits for in turn, or nil.
func (e *Executor) nextOnCycle() *Task {
	cycles.mu.Lock()
	awaited := e.reachable()
	cycles.mu.Unlock()
	for _, from := range awaited {
		if requests := e.lending.foreign[from]; requests != nil {
			if t, _ := requests.next(&e.queue); t != nil {
				return t
			}
		}
	}
	return nil
}
