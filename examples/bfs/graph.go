package bfs

import "math/rand/v2"

// A Graph is undirected, and holds the neighbours of all its nodes in one slice.
type Graph struct {
	starts     []int32
	neighbours []int32
}

// New returns the graph of so many nodes in which ends[2i] and ends[2i+1] are neighbours.
func New(nodes int, ends []int32) *Graph {
	g := &Graph{make([]int32, nodes+1), make([]int32, len(ends))}
	for _, node := range ends {
		g.starts[node]++
	}
	for node := range nodes {
		g.starts[node+1] += g.starts[node]
	}
	for i, node := range ends {
		g.starts[node]--
		g.neighbours[g.starts[node]] = ends[i^1]
	}
	return g
}

// Len returns the number of nodes.
func (g *Graph) Len() int { return len(g.starts) - 1 }

// Neighbours returns the nodes one step from node.
func (g *Graph) Neighbours(node int32) []int32 { return g.neighbours[g.starts[node]:g.starts[node+1]] }

// Grid returns a square of nodes, numbered row by row, each next to four others.
func Grid(side int32) *Graph {
	var ends []int32
	for node := range side * side {
		if node%side > 0 {
			ends = append(ends, node-1, node)
		}
		if node >= side {
			ends = append(ends, node-side, node)
		}
	}
	return New(int(side*side), ends)
}

// PowerLaw returns a graph in which each node links to so many earlier ones, chosen
// in proportion to the links that they have. A few nodes end up with very many.
func PowerLaw(nodes int32, links int, seed uint64) *Graph {
	r, ends := rand.New(rand.NewPCG(seed, 0)), []int32{0, 1}
	for node := int32(2); node < nodes; node++ {
		earlier := len(ends)
		for range links {
			ends = append(ends, node, ends[r.IntN(earlier)])
		}
	}
	return New(int(nodes), ends)
}
