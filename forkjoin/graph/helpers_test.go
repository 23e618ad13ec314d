package graph_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/graph"
	"github.com/magpie/magpie/internal/check/crashtest"
	"github.com/magpie/magpie/runtime/compute"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errBoom = errors.New("boom")

func onPool(t require.TestingT, workers int) forkjoin.Option {
	p, err := compute.New(compute.Workers(workers))
	require.NoError(t, err)
	return forkjoin.On(p)
}

func atEachWidth(t *testing.T, test func(t *testing.T, on forkjoin.Option)) {
	for _, workers := range []int{1, 2, 8} {
		t.Run(fmt.Sprintf("P=%d", workers), func(t *testing.T) { test(t, onPool(t, workers)) })
	}
}

func onSomePool(t *rapid.T) forkjoin.Option {
	return onPool(t, rapid.SampledFrom([]int{1, 2, 8}).Draw(t, "workers"))
}

// A plan lists what each node needs.
type plan [][]int

func (p plan) build() (*graph.Graph, error) {
	return graph.New(len(p), func(dst []int, node int) []int { return append(dst, p[node]...) })
}

// graph builds p, with costs if any are given.
func (p plan) graph(t require.TestingT, costs ...float64) *graph.Graph {
	g, err := p.build()
	require.NoError(t, err)
	if len(costs) > 0 {
		g, err = g.WithCosts(func(node int) float64 { return costs[node] })
		require.NoError(t, err)
	}
	return g
}

// drawPlan returns a plan with no cycle, and an order in which its nodes can run.
// Some nodes have hundreds of needs, and some needs are repeated.
func drawPlan(t *rapid.T) (p plan, order []int) {
	p = make(plan, rapid.IntRange(0, 150).Draw(t, "nodes"))
	for node := range p {
		order = append(order, node)
	}
	if rapid.Bool().Draw(t, "shuffled") {
		order = rapid.Permutation(order).Draw(t, "order")
	}
	for i := 1; i < len(p); i++ {
		count := rapid.IntRange(0, 4).Draw(t, "count")
		if rapid.IntRange(0, 40).Draw(t, "wide") == 40 {
			count = rapid.IntRange(60, 200).Draw(t, "count")
		}
		p[order[i]] = rapid.SliceOfN(rapid.SampledFrom(order[:i]), count, count).Draw(t, "needs")
	}
	return p, order
}

func drawCosts(t *rapid.T, n int) (costs []float64) {
	for range n {
		costs = append(costs, float64(rapid.IntRange(0, 20).Draw(t, "cost")))
	}
	return costs
}

func maybeCosts(t *rapid.T, n int) []float64 {
	if rapid.Bool().Draw(t, "with costs") {
		return drawCosts(t, n)
	}
	return nil
}

// digest returns a value that depends on a node and on the values of all that it needs.
func (p plan) digest(node int, valueOf func(int) uint64) uint64 {
	sum := uint64(node) + 1
	for _, need := range p[node] {
		sum = 31*sum + valueOf(need)
	}
	return sum
}

func (p plan) digests(order []int) []uint64 {
	values := make([]uint64, len(p))
	for _, node := range order {
		values[node] = p.digest(node, func(need int) uint64 { return values[need] })
	}
	return values
}

// rendezvous returns a function that waits until n goroutines have called it.
func rendezvous(n int) func() {
	var all sync.WaitGroup
	all.Add(n)
	return func() {
		all.Done()
		all.Wait()
	}
}

var panicOf = crashtest.PanicOf

var endsByGoexit = crashtest.EndsByGoexit
