package graph_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/graph"
)

func ExampleGraph_Run() {
	ctx := context.Background()
	// Each cell of a spreadsheet is its own number plus the cells that it refers to.
	cells := []int{1, 10, 100, 1000}
	refersTo := [][]int{{1, 2}, {3}, {3}, {}}

	g, err := graph.New(len(cells), func(dst []int, cell int) []int {
		return append(dst, refersTo[cell]...)
	})
	if err != nil {
		log.Fatal(err)
	}
	err = g.Run(ctx, func(_ *forkjoin.Worker, cell int) error {
		for _, other := range refersTo[cell] {
			cells[cell] += cells[other]
		}
		return nil
	})
	fmt.Println(cells, err)
	// Output: [2111 1010 1100 1000] <nil>
}

func ExampleRunError() {
	steps := []string{"fetch", "compile", "link", "lint"}
	needs := [][]int{{}, {0}, {1}, {0}}
	g, err := graph.New(len(steps), func(dst []int, step int) []int { return append(dst, needs[step]...) })
	if err != nil {
		log.Fatal(err)
	}
	err = g.Run(context.Background(), func(_ *forkjoin.Worker, step int) error {
		if steps[step] == "compile" {
			return errors.New("syntax error")
		}
		return nil
	}, forkjoin.KeepGoing())

	if report, ok := errors.AsType[*graph.RunError](err); ok {
		for _, failure := range report.Failed {
			fmt.Println(steps[failure.Node], "failed:", failure.Err)
		}
		for _, step := range report.Skipped {
			fmt.Println(steps[step], "was skipped")
		}
	}
	// Output:
	// compile failed: syntax error
	// link was skipped
}

func ExampleCycleError() {
	_, err := graph.New(3, func(dst []int, node int) []int { return append(dst, (node+1)%3) })
	fmt.Println(err)
	// Output: graph: a cycle: 0 needs 1 needs 2 needs 0
}

func ExampleMemo() {
	ctx := context.Background()
	// A part weighs its own grams, and those of the parts that it is made of.
	grams := map[string]int{"bicycle": 900, "frame": 2000, "wheel": 700, "bolt": 5}
	madeOf := map[string][]string{"bicycle": {"frame", "wheel", "wheel"}, "frame": {"bolt"}, "wheel": {"bolt", "bolt"}}

	var weights *graph.Memo[string, int]
	weightOf := func(w *forkjoin.Worker, part string) int {
		weight, err := weights.Get(w, part)
		w.Fail(err)
		return weight
	}
	weights = graph.NewMemo(func(w *forkjoin.Worker, part string) (int, error) {
		parts := forkjoin.JoinAll(w, weightOf, madeOf[part], func(a, b int) int { return a + b })
		return grams[part] + parts, w.Err()
	})
	fmt.Println(forkjoin.Invoke(ctx, weightOf, "bicycle"))
	// Output: 4325 <nil>
}
