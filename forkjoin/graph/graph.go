package graph

import (
	"fmt"
	"math"
	"slices"
)

// maxSize bounds the nodes of a graph, and its edges, so that with the relays and
// their edges both still fit an int32.
const maxSize = 1 << 30

// Graph is a set of nodes, numbered from 0, each of which needs some others to
// finish before it starts. It never changes, so it can be run any number of times,
// and by several goroutines at once.
type Graph struct {
	n          int32   // nodes from n up are relays; see [builder.relay]
	needs      []uint8 // how many each node has
	dependents lists
	roots      []int32   // the nodes that need nothing
	remaining  []float64 // the cost of the longest path from each node on; nil without costs
}

// lists holds a list of nodes for each node.
type lists struct {
	starts []int32 // of each list in nodes, and then len(nodes)
	nodes  []int32
}

func (l *lists) of(node int32) []int32 { return l.nodes[l.starts[node]:l.starts[node+1]] }

// New returns a graph of n nodes. It calls needs once for each, in order, on the
// calling goroutine; needs appends to dst the nodes that must finish before that
// one starts, and returns the result. A node may be named twice.
//
// A need that is out of range is an error, and a cycle is a [*CycleError]. A graph
// has at most 2³⁰ nodes and as many needs, and keeps 5 bytes a node and 4 a need.
func New(n int, needs func(dst []int, node int) []int) (*Graph, error) {
	if n < 0 || n > maxSize {
		return nil, fmt.Errorf("graph: %d nodes: want 0 to %d", n, maxSize)
	}
	b := newBuilder(n)
	var buffer []int
	for node := range n {
		// needs may return a slice of its own, which must not be passed back to it.
		list := needs(buffer, node)
		if len(list) > cap(buffer) {
			buffer = make([]int, 0, 2*len(list))
		}
		if err := b.add(node, list); err != nil {
			return nil, err
		}
	}
	g := b.graph()
	// Needs that all point the same way cannot form a cycle. To check them anyway makes
	// a grid of empty nodes take over a quarter longer to build and run.
	if b.pointsUp && b.pointsDown {
		if order, unmet := g.inOrder(); len(order) < len(g.needs) {
			return nil, g.cycleAmong(unmet)
		}
	}
	return g, nil
}

// inOrder returns the nodes, relays too, each after all that it needs. It leaves
// out those in or behind a cycle, which are those that still have unmet needs.
func (g *Graph) inOrder() (order []int32, unmet []uint8) {
	unmet = slices.Clone(g.needs)
	order = append(make([]int32, 0, len(unmet)), g.roots...)
	for i := 0; i < len(order); i++ {
		for _, next := range g.dependents.of(order[i]) {
			if unmet[next]--; unmet[next] == 0 {
				order = append(order, next)
			}
		}
	}
	return order, unmet
}

// cycleAmong finds a cycle among the nodes with unmet needs. Each of them needs
// another, so following those needs must come round.
func (g *Graph) cycleAmong(unmet []uint8) *CycleError {
	needed := make([]int32, len(unmet))
	for node := range int32(len(unmet)) {
		if unmet[node] > 0 {
			for _, next := range g.dependents.of(node) {
				needed[next] = node
			}
		}
	}
	start := int32(slices.IndexFunc(unmet, func(needs uint8) bool { return needs > 0 }))
	for seen := make([]bool, len(g.needs)); !seen[start]; start = needed[start] {
		seen[start] = true
	}
	var cycle []any
	for node := start; ; {
		if node < g.n {
			cycle = append(cycle, int(node))
		}
		if node = needed[node]; node == start {
			return &CycleError{cycle}
		}
	}
}

// WithCosts returns a graph like g that, of the nodes that are ready, always starts
// the one with the costliest path still ahead of it, its own cost included. It
// calls cost once for each node. Any unit will do, but a cost that is negative or
// not finite is an error.
//
// The ready nodes then wait in one queue, so on many cores this suits nodes of
// some tens of microseconds or more.
func (g *Graph) WithCosts(cost func(node int) float64) (*Graph, error) {
	remaining := make([]float64, len(g.needs))
	for node := range int(g.n) {
		c := cost(node)
		if c < 0 || math.IsNaN(c) || math.IsInf(c, 0) {
			return nil, fmt.Errorf("graph: node %d costs %v: want a finite number, 0 or more", node, c)
		}
		remaining[node] = c
	}
	order, _ := g.inOrder()
	for _, node := range slices.Backward(order) {
		longest := 0.0
		for _, next := range g.dependents.of(node) {
			longest = max(longest, remaining[next])
		}
		remaining[node] += longest
	}
	withCosts := *g
	withCosts.remaining = remaining
	return &withCosts, nil
}

// descend calls enter on each node that needs the given one, and goes on below
// those for which it returns true.
func (g *Graph) descend(from int32, enter func(node int32) bool) {
	for stack := []int32{from}; len(stack) > 0; {
		node := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, next := range g.dependents.of(node) {
			if enter(next) {
				stack = append(stack, next)
			}
		}
	}
}
