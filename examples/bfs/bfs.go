// Package bfs searches a graph breadth first, one level at a time.
//
// It shows [forkjoin.Collect]: a node of the frontier yields any number of nodes of
// the next. A grid has thousands of short levels, and a power-law graph a few huge ones.
package bfs

import (
	"context"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
)

// Levels returns for each node of g the number of nodes on a shortest path to it
// from start, both ends included, or 0 if there is no path.
func Levels(ctx context.Context, g *Graph, start int32) ([]int32, error) {
	// One job for all levels keeps the other workers awake between them.
	return forkjoin.Invoke(ctx, func(w *forkjoin.Worker, frontier []int32) []int32 {
		levels := make([]int32, g.Len())
		levels[start] = 1
		for level := int32(2); len(frontier) > 0 && w.Err() == nil; level++ {
			frontier = forkjoin.Collect(len(frontier), func(next []int32, lo, hi int) []int32 {
				return g.claimNeighbours(next, frontier[lo:hi], levels, level)
			}, forkjoin.In(w))
		}
		return levels
	}, []int32{start})
}

// claimNeighbours gives a level to the neighbours that have none, and appends them to next.
func (g *Graph) claimNeighbours(next, nodes, levels []int32, level int32) []int32 {
	for _, node := range nodes {
		for _, neighbour := range g.Neighbours(node) {
			// Most have been reached, and a load is far cheaper than a swap that fails.
			if at := &levels[neighbour]; atomic.LoadInt32(at) == 0 && atomic.CompareAndSwapInt32(at, 0, level) {
				next = append(next, neighbour)
			}
		}
	}
	return next
}

// SerialLevels is [Levels] with a plain queue.
func SerialLevels(g *Graph, start int32) []int32 {
	levels, queue := make([]int32, g.Len()), append(make([]int32, 0, g.Len()), start)
	levels[start] = 1
	for i := 0; i < len(queue); i++ {
		level := levels[queue[i]] + 1
		for _, neighbour := range g.Neighbours(queue[i]) {
			if levels[neighbour] == 0 {
				levels[neighbour] = level
				queue = append(queue, neighbour)
			}
		}
	}
	return levels
}
