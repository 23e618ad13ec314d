package graph

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched"
)

// noNode stands for a node where there is none.
const noNode = -1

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

// runFrom runs node, then a node that this makes ready, and so on until one fails or the
// job ends. A chain therefore costs neither forks nor stack, and finds its data in the cache.
func (r *execution) runFrom(w *sched.Worker, node int32) error {
	err := context.Canceled // a panic ends the job too, so that no more nodes start or wait
	defer func() { w.Fail(err) }()
	err = r.runChain(w, node)
	return nil
}

func (r *execution) runChain(w *sched.Worker, node int32) error {
	for ; node != noNode && sched.ErrNow(w) == nil; node = r.release(w, r.dependents.of(node)) {
		if err := r.body(sched.Public[forkjoin.Worker](w), int(node)); err != nil {
			return r.noteFailure(node, err)
		}
	}
	return nil
}

// release arrives at each of nodes. It returns one that became ready, or noNode,
// and spawns the others. It halves a long list first, so that other workers can share it.
func (r *execution) release(w *sched.Worker, nodes []int32) (kept int32) {
	if r.queue != nil {
		return r.releaseByCost(w, nodes)
	}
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

// arrive notes that one of node's needs has finished. It returns the node that is
// ready as a result, which for a relay is a later one, or noNode.
func (r *execution) arrive(node int32) int32 {
	for {
		if needs := int32(r.needs[node]); needs > 1 && r.met[r.counterOf(node)].Add(1) < needs {
			return noNode
		}
		if node < r.n {
			return node
		}
		node = r.dependents.of(node)[0]
	}
}

// counterOf gives each relay a cache line, since neighbouring ones are busy at once.
// Without that, a large fan reaches 108 of 192 simulated cores, not over 120.
func (g *Graph) counterOf(node int32) int {
	const countersInALine = 16
	return int(node) + (countersInALine-1)*int(max(0, node-g.n))
}
