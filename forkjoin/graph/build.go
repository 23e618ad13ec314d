package graph

import (
	"fmt"
	"slices"
)

// A builder collects what each node needs, and turns that round into what needs it.
type builder struct {
	n      int
	roots  []int32
	nodes  needLists
	relays needLists
	total  int // needs given so far
	// starts[node+2] counts the node's dependents, until graph turns it into lists.starts.
	starts []int32

	pointsUp, pointsDown bool // some need is of a higher node; of a lower one
}

// needLists holds the needs of consecutive nodes.
type needLists struct {
	lengths []uint8
	needs   []int32
}

func newBuilder(n int) *builder {
	return &builder{n: n, starts: make([]int32, n+2), nodes: needLists{make([]uint8, 0, n), make([]int32, 0, min(2*n, maxSize/4))}}
}

// add takes the needs of the next node.
func (b *builder) add(node int, needs []int) error {
	if len(needs) > maxSize-b.total {
		return fmt.Errorf("graph: more than %d needs, counting up to node %d", maxSize, node)
	}
	b.total += len(needs)
	for _, need := range needs {
		if need < 0 || need >= b.n {
			return fmt.Errorf("graph: node %d needs node %d: want 0 to %d", node, need, b.n-1)
		}
		if need <= node {
			b.pointsDown = true
		}
		if need >= node {
			b.pointsUp = true
		}
	}
	if len(needs) == 0 {
		b.roots = append(b.roots, int32(node))
	}
	for len(needs) > maxNeeds {
		needs = b.relay(needs)
	}
	b.appendTo(&b.nodes, needs)
	return nil
}

// relay adds relays that between them need all of needs, and returns them. A relay is an
// extra node that runs nothing, and is needed by one other. Without relays, every
// worker would queue for the counter of a node with many needs.
func (b *builder) relay(needs []int) (relays []int) {
	for part := range slices.Chunk(needs, maxNeeds) {
		relays = append(relays, b.n+len(b.relays.lengths))
		b.starts = append(b.starts, 0)
		b.appendTo(&b.relays, part)
	}
	return relays
}

func (b *builder) appendTo(l *needLists, needs []int) {
	l.lengths = append(l.lengths, uint8(len(needs)))
	for _, need := range needs {
		l.needs = append(l.needs, int32(need))
		b.starts[need+2]++
	}
}

func (b *builder) graph() *Graph {
	// Now starts[node+1] is where the node's next dependent goes, and so ends as the
	// start of the next node's.
	starts := b.starts
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	dependents := make([]int32, starts[len(starts)-1])
	node := int32(0)
	for _, l := range []needLists{b.nodes, b.relays} {
		for _, length := range l.lengths {
			for _, need := range l.needs[:length] {
				dependents[starts[need+1]] = node
				starts[need+1]++
			}
			l.needs = l.needs[length:]
			node++
		}
	}
	return &Graph{
		n: int32(b.n), needs: append(b.nodes.lengths, b.relays.lengths...),
		dependents: lists{starts[:len(starts)-1], dependents}, roots: b.roots,
	}
}
