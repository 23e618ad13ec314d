package main

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/graph"
	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/internal/bench/peers/runner"
	"github.com/magpie/magpie/internal/bench/workload"
)

const (
	gridSide   = 1000
	gridNodes  = gridSide * gridSide
	serialMemo = "serial memo"
)

func init() {
	register(contest.Suite{
		Name: "graph", Title: "Task graphs",
		Note: "Each node of a 1,000 × 1,000 grid needs the one above it and the one to its left. Times are for one node. " +
			"The first row builds the graph and runs it, with empty nodes. In the others a node gets its two needs from a memo, " +
			"in Magpie with `Join`, and then computes for about 1 µs. Either a loop asks for every node, or one call asks for the last; " +
			"the serial memo does the same over a Go map. From the last node the recursion goes depth first, a row at a time, " +
			"and what it forks meanwhile can only wait for that row.",
		Rows: []contest.Row{
			{Name: "Graph, empty nodes", Targets: []contest.Target{contest.Faster(2, runner.Taskflow.Name)}, Prepare: wavefronts},
			{Name: "Memo, asked for every node", Targets: []contest.Target{contest.Faster(1.5, serialMemo)}, Prepare: memos(0), Runs: 3},
			{Name: "Memo, asked for the last node", Targets: []contest.Target{contest.Faster(1.5, serialMemo)}, Prepare: memos(gridNodes - 1), Runs: 3},
		},
	})
}

func perNode(contestants ...contest.Contestant) ([]contest.Contestant, error) {
	for i := range contestants {
		contestants[i].Ops = gridNodes
	}
	return contestants, nil
}

func wavefronts() ([]contest.Contestant, error) {
	return perNode(answering(contest.Magpie, workload.Instance{Want: gridSide}, wavefront), runner.Taskflow.Contestant("wavefront 1000", gridSide))
}

// wavefront returns how many nodes of the diagonal ran.
func wavefront() (diagonal int64, _ error) {
	g, err := graph.New(gridNodes, func(dst []int, node int) []int {
		if node >= gridSide {
			dst = append(dst, node-gridSide)
		}
		if node%gridSide > 0 {
			dst = append(dst, node-1)
		}
		return dst
	})
	if err != nil {
		return 0, err
	}
	err = g.Run(context.Background(), func(_ *forkjoin.Worker, node int) error {
		if node%(gridSide+1) == 0 {
			diagonal++
		}
		return nil
	})
	return diagonal, err
}

type gridCell struct{ row, column int32 }

func cellOf(node int) gridCell { return gridCell{int32(node / gridSide), int32(node % gridSide)} }

func (c gridCell) outside() bool   { return c.row < 0 || c.column < 0 }
func (c gridCell) above() gridCell { return gridCell{c.row - 1, c.column} }
func (c gridCell) left() gridCell  { return gridCell{c.row, c.column - 1} }

// cellValue takes about a microsecond.
func cellValue(above, left int64) int64 {
	x := above + 3*left + 1
	for range 750 {
		x = x*6364136223846793005 ^ x>>31 + 1
	}
	return x
}

// memos enters the two memos, each asked for the nodes from first on. They answer with the last.
func memos(first int) func() ([]contest.Contestant, error) {
	return func() ([]contest.Contestant, error) {
		above := make([]int64, gridSide+1)
		for node := range gridNodes {
			column := node%gridSide + 1
			above[column] = cellValue(above[column], above[column-1])
		}
		work := workload.Instance{Want: above[gridSide]}
		return perNode(
			answering(contest.Magpie, work, func() (int64, error) { return memoOnMagpie(first) }),
			answering(serialMemo, work, func() (int64, error) { return memoInAMap(first), nil }))
	}
}

func memoInAMap(first int) (last int64) {
	known := map[gridCell]int64{}
	var get func(gridCell) int64
	get = func(c gridCell) int64 {
		if c.outside() {
			return 0
		}
		value, ok := known[c]
		if !ok {
			value = cellValue(get(c.above()), get(c.left()))
			known[c] = value
		}
		return value
	}
	for node := first; node < gridNodes; node++ {
		last = get(cellOf(node))
	}
	return last
}

func memoOnMagpie(first int) (int64, error) {
	var memo *graph.Memo[gridCell, int64]
	get := func(w *forkjoin.Worker, c gridCell) int64 {
		if c.outside() {
			return 0
		}
		value, err := memo.Get(w, c)
		if err != nil {
			w.Fail(err)
		}
		return value
	}
	memo = graph.NewMemo(func(w *forkjoin.Worker, c gridCell) (int64, error) {
		return cellValue(forkjoin.Join(w, get, c.above(), c.left())), nil
	})
	return forkjoin.Invoke(context.Background(), func(w *forkjoin.Worker, last gridCell) int64 {
		forkjoin.Range(w, gridNodes-first, func(w *forkjoin.Worker, lo, hi int) {
			for node := first + lo; node < first+hi; node++ {
				get(w, cellOf(node))
			}
		})
		return get(w, last)
	}, cellOf(gridNodes-1))
}
