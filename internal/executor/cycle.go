package executor

import (
	"slices"
	"sync"
)

// Two full pools whose tasks wait for each other would deadlock. So the pools form
// a graph, with an edge wherever a task of one waits for a task of another. Where a
// request closes a cycle in it, the pool grants it from any idle place. Pools whose
// waits go one way only never lend to each other's tasks.
var graph waitGraph

type waitGraph struct {
	mu sync.Mutex // guards every executor's edges; no lock is taken under it
}

// edges counts an executor's waits for each other executor.
type edges map[*Executor]int

// add notes that w waits for a task of to. The caller holds no lock.
func (g *waitGraph) add(w *Waiter, to *Executor) {
	from := w.task.exec
	var affected []*Executor
	w.crossed.Store(true) // before left is read, as end does the reverse
	g.mu.Lock()
	if !w.left.Load() && !slices.Contains(w.pools, to) {
		w.pools = append(w.pools, to)
		if from.edges == nil {
			from.edges = edges{}
		}
		if from.edges[to]++; from.edges[to] == 1 && len(to.edges) > 0 {
			affected = from.reachable()
		}
	}
	g.mu.Unlock()
	if slices.Contains(affected, from) {
		for _, e := range affected {
			e.lock()
			e.dispatch()
			e.unlock()
		}
	}
}

// remove follows the end of w.
func (g *waitGraph) remove(w *Waiter) {
	if !w.crossed.Load() {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	from := w.task.exec
	for _, to := range w.pools {
		if from.edges[to]--; from.edges[to] == 0 {
			delete(from.edges, to)
		}
	}
	w.pools = nil
}

// reachable returns the executors that e waits for, directly or not. It needs the graph's lock.
func (e *Executor) reachable() (found []*Executor) {
	for i, at := 0, e; ; i++ {
		for to := range at.edges {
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

func (l *lending) addForeign(from *Executor, r request) {
	if !r.task.state.waitsForPlace() {
		return
	}
	if l.foreign == nil {
		l.foreign = map[*Executor]*requests{}
	}
	if l.foreign[from] == nil {
		l.foreign[from] = new(requests)
	}
	*l.foreign[from] = AppendLive(*l.foreign[from], r, request.stale)
}

// nextOnCycle returns a task to start for a pool that e waits for in turn, or nil.
func (e *Executor) nextOnCycle() *Task {
	graph.mu.Lock()
	awaited := e.reachable()
	graph.mu.Unlock()
	for _, from := range awaited {
		if requests := e.lending.foreign[from]; requests != nil {
			if t, _ := requests.next(&e.queue); t != nil {
				return t
			}
		}
	}
	return nil
}

// A key cannot be lent, since its tasks must not overlap. So a wait that needs the
// waiter's own key fails instead.

// holdsKey reports whether t, or an ancestor that waits for it, is running in flow,
// which is a key of e. It needs e's lock.
func (t *Task) holdsKey(e *Executor, flow *Flow) bool {
	for ; t != nil && !t.finished.Load() && t.details != nil; t = t.parent() {
		if t.inFlow(e, flow) {
			return true
		}
		if !t.details.awaited.Load() {
			break
		}
	}
	return false
}

// inFlow needs e's lock.
func (t *Task) inFlow(e *Executor, flow *Flow) bool {
	return t.exec == e && t.details != nil && t.details.flow == flow
}

// recheckKeys follows the start of t's wait for a subtask that is running. That one,
// or one below it, may be waiting already for a key which t or an ancestor holds.
// The caller holds no lock.
func (t *Task) recheckKeys() {
	for ; t != nil && !t.finished.Load() && t.details != nil; t = t.parent() {
		if e := t.exec; t.keyed() {
			e.lock()
			e.lending.belowKeys = slices.DeleteFunc(e.lending.belowKeys, request.stale)
			for _, r := range e.lending.belowKeys {
				if flow := r.task.details.flow; e.queue.atLimit(flow) && r.waiter.task.holdsKey(e, flow) {
					r.waiter.fail()
				}
			}
			e.unlock()
		}
		if !t.details.awaited.Load() {
			return
		}
	}
}

// needsKeyOf reports whether t, or a task of e that it waits for, cannot get its
// key before w ends.
func (e *Executor) needsKeyOf(w *Waiter, t *Task) bool {
	type step struct {
		task   *Task
		viaKey bool
	}
	seen := map[step]bool{}
	for pending := []step{{t, false}}; len(pending) > 0; pending = pending[1:] {
		at := pending[0]
		if at.task == w.task && at.viaKey {
			return true
		}
		if seen[at] {
			continue
		}
		seen[at] = true
		if s := e.lending.sharers.m[at.task]; s != nil {
			for _, r := range s.awaited {
				if !r.withdrawn() {
					pending = append(pending, step{r.task, at.viaKey})
				}
			}
		}
		if !at.task.state.waitsForPlace() || !e.queue.atLimit(at.task.details.flow) {
			continue
		}
		flow := at.task.details.flow
		if w.task.holdsKey(e, flow) {
			return true
		}
		holders := slices.DeleteFunc(slices.Clone(flow.waiters), func(s *sharer) bool { return s.place == nil || s.waits == 0 })
		if len(holders) == flow.running {
			for _, s := range holders {
				pending = append(pending, step{s.task, true})
			}
		}
	}
	return false
}
