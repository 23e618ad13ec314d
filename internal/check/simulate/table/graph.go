package main

import (
	"context"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/graph"
	"github.com/magpie/magpie/internal/check/simulate"
)

// runGraph returns a program that runs a graph whose n nodes share the total work.
func runGraph(n int, needs func(dst []int, node int) []int) func() {
	return func() {
		g, err := graph.New(n, needs)
		must(err == nil)
		must(g.Run(context.Background(), func(*forkjoin.Worker, int) error {
			simulate.Work(total / time.Duration(n))
			return nil
		}) == nil)
	}
}

// layers has each node need three of the layer before.
func layers(dst []int, node int) []int {
	const width = 1000
	if before := node/width*width - width; before >= 0 {
		return append(dst, before+node%width, before+(node+1)%width, before+(7*node+width/2)%width)
	}
	return dst
}

const fanNodes = 100_000

// fan has every node need the first, and the last need them all.
func fan(dst []int, node int) []int {
	if node > 0 {
		dst = append(dst, 0)
	}
	for i := 1; node == fanNodes-1 && i < node; i++ {
		dst = append(dst, i)
	}
	return dst
}
