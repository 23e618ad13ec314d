package graph

import (
	"container/heap"
	"slices"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

// byCost runs a graph that has costs. It is spawned once for each node in its queue,
// and each of those tasks takes whichever node is then the most urgent.
type byCost struct {
	*execution
	queueLock shim.Mutex
	queue     queue // under queueLock
}

func startByCost(w *sched.Worker, r *execution) {
	t := &byCost{execution: r, queue: queue{slices.Clone(r.roots), r.remaining}}
	heap.Init(&t.queue)
	t.spawn(w, len(r.roots))
}

func (t *byCost) spawn(w *sched.Worker, n int) {
	for range n {
		t.group.Go(w, t)
	}
}

func (t *byCost) Run(w *sched.Worker) error {
	returned := false
	defer failUnless(&returned, w)
	var buffer [maxWave]int32
	for node := t.exchange(nil); t.runNode(w, node); {
		ready := buffer[:0]
		for _, next := range t.dependents.of(node) {
			if next = t.arrive(next); next != noNode {
				ready = append(ready, next)
			}
		}
		if len(ready) == 0 {
			break
		}
		node = t.exchange(ready)
		t.spawn(w, len(ready)-1)
	}
	returned = true
	return nil
}

// exchange queues some nodes, and then takes the most urgent.
func (t *byCost) exchange(ready []int32) int32 {
	t.queueLock.Lock()
	defer t.queueLock.Unlock()
	q := &t.queue
	for _, node := range ready {
		q.nodes = append(q.nodes, node)
		heap.Push(q, nil)
	}
	first := q.nodes[0]
	heap.Pop(q)
	return first
}

// A queue is a heap with the longest remaining path on top, and of equals the lowest node.
type queue struct {
	nodes     []int32
	remaining []float64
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
