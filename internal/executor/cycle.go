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
