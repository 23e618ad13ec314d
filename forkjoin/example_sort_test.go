package forkjoin_test

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/magpie/magpie/forkjoin"
)

func ExampleSort() {
	readings := []float64{2.5, math.Inf(-1), math.NaN(), -1}
	forkjoin.Sort(readings)
	fmt.Println(readings)
	// Output: [NaN -Inf -1 2.5]
}

func ExampleSortContext() {
	ctx, cancel := context.WithCancel(context.Background())
	ids := []int{3, 1, 2}
	fmt.Println(forkjoin.SortContext(ctx, ids), ids)

	cancel()
	fmt.Println(forkjoin.SortContext(ctx, ids))
	// Output:
	// <nil> [1 2 3]
	// context canceled
}

func ExampleSortByKey() {
	birds := []string{"magpie", "jay", "raven", "chough", "rook"}
	forkjoin.SortByKey(birds, func(name string) int { return len(name) })
	fmt.Println(birds)
	// Output: [jay rook raven magpie chough]
}

func ExampleSortByKeyContext() {
	birds := []string{"rook", "Magpie", "jay"}
	err := forkjoin.SortByKeyContext(context.Background(), birds, strings.ToLower)
	fmt.Println(birds, err)
	// Output: [jay Magpie rook] <nil>
}
