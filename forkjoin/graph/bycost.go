package graph

import (
	"container/heap"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

// releaseByCost is release for a graph with costs. All the nodes that become ready go into
// the queue. This worker takes the most urgent, and spawns a task for each of the others.
func (r *execution) releaseByCost(w *sched.Worker, nodes []int32) int32 {
	ready := make([]int32, 0, maxWave)
	for _, node := range nodes {
		if node = r.arrive(node); node != noNode {
			ready = append(ready, node)
		}
	}
	if len(ready) == 0 {
		return noNode
	}
	kept := r.queue.exchange(ready)
	for range len(ready) - 1 {
		r.group.Go(w, mostUrgent{r})
	}
	return kept
}

// mostUrgent is a task that runs whichever node heads the queue when it starts.
type mostUrgent struct{ *execution }

func (t mostUrgent) Run(w *sched.Worker) error { return t.runFrom(w, t.queue.exchange(nil)) }

// A queue is a heap with the longest remaining path on top, and of equals the lowest node.
type queue struct {
	mu        shim.Mutex
	nodes     []int32 // under mu
	remaining []float64
}

// exchange queues some nodes, and then takes the most urgent.
func (q *queue) exchange(ready []int32) int32 {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, node := range ready {
		q.nodes = append(q.nodes, node)
		heap.Push(q, nil)
	}
	first := q.nodes[0]
	heap.Pop(q)
	return first
}

func (q *queue) Len() int      { return len(q.nodes) }
func (q *queue) Swap(i, j int) { q.nodes[i], q.nodes[j] = q.nodes[j], q.nodes[i] }

func (q *queue) Less(i, j int) bool {
	a, b := q.nodes[i], q.nodes[j]
	return q.remaining[a] > q.remaining[b] || q.remaining[a] == q.remaining[b] && a < b
}

// Push and Pop pass no node, because putting one in an interface would allocate, which
// costs empty nodes 9%. exchange appends it before Push, and reads it before Pop.
func (q *queue) Push(any) {}

func (q *queue) Pop() any {
	q.nodes = q.nodes[:len(q.nodes)-1]
	return nil
}
