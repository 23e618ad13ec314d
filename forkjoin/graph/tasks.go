package graph

import "github.com/magpie/magpie/internal/sched"

// A wave is a task that tells nodes that one of their needs has finished, or tells
// roots that the run has begun.
type wave struct {
	*execution
	nodes []int32
}

func (t *wave) Run(w *sched.Worker) error { return t.runFrom(w, t.release(w, t.nodes)) }

// A readyNode is a task that runs a node.
type readyNode struct {
	*execution
	node int32
}

func (t *readyNode) Run(w *sched.Worker) error { return t.runFrom(w, t.node) }

// runFrom runs node, then a node that this makes ready, and so on. A chain
// therefore costs neither forks nor stack, and finds its data in the cache.
func (r *execution) runFrom(w *sched.Worker, node int32) error {
	returned := false
	defer failUnless(&returned, w)
	for node != noNode && r.runNode(w, node) {
		node = r.release(w, r.dependents.of(node))
	}
	returned = true
	return nil
}

// release arrives at each of nodes. It returns one that became ready, or noNode,
// and spawns the others. It halves a long list first, so that others can share a fan.
func (r *execution) release(w *sched.Worker, nodes []int32) (kept int32) {
	for len(nodes) > maxWave {
		half := len(nodes) / 2
		r.group.Go(w, &wave{r, nodes[half:]})
		nodes = nodes[:half]
	}
	kept = noNode
	for _, node := range nodes {
		switch ready := r.arrive(node); {
		case ready == noNode:
		case kept == noNode && !r.metered:
			kept = ready
		default:
			r.group.Go(w, &readyNode{r, ready})
		}
	}
	return kept
}
