package forkjoin_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/magpie/magpie/forkjoin"
)

func ExampleSortFunc() {
	type city struct {
		name   string
		height int
	}
	cities := []city{{"Quito", 2850}, {"Lima", 154}, {"La Paz", 3640}}
	forkjoin.SortFunc(cities, func(a, b city) int { return cmp.Compare(b.height, a.height) })
	fmt.Println(cities)
	// Output: [{La Paz 3640} {Quito 2850} {Lima 154}]
}

func ExampleSortStableFunc() {
	birds := []string{"rook", "magpie", "jay", "crow", "chough"}
	forkjoin.SortStableFunc(birds, func(a, b string) int { return len(a) - len(b) })
	fmt.Println(birds)
	// Output: [jay rook crow magpie chough]
}

func ExampleSortStableFunc_severalFields() {
	type player struct {
		name, team string
		goals      int
	}
	players := []player{{"Ada", "red", 2}, {"Bo", "blue", 1}, {"Cy", "red", 5}, {"Di", "blue", 1}}
	forkjoin.SortStableFunc(players, func(a, b player) int {
		return cmp.Or(strings.Compare(a.team, b.team), cmp.Compare(b.goals, a.goals))
	})
	fmt.Println(players)
	// Output: [{Bo blue 1} {Di blue 1} {Cy red 5} {Ada red 2}]
}

func ExampleSortStableFuncContext() {
	birds := []string{"rook", "magpie", "jay", "crow"}
	err := forkjoin.SortStableFuncContext(context.Background(), birds, func(a, b string) int { return len(a) - len(b) })
	fmt.Println(birds, err)
	// Output: [jay rook crow magpie] <nil>
}

func ExampleSortFuncContext() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	birds := []string{"rook", "Magpie", "jay"}
	err := forkjoin.SortFuncContext(ctx, birds, func(a, b string) int {
		return strings.Compare(strings.ToLower(a), strings.ToLower(b))
	})
	fmt.Println(birds, err)
	// Output: [jay Magpie rook] <nil>
}

func ExampleMerge() {
	fmt.Println(forkjoin.Merge([]int{1, 4, 9}, []int{2, 3, 5, 7}))
	// Output: [1 2 3 4 5 7 9]
}

func ExampleMergeFunc() {
	byLength := func(a, b string) int { return len(a) - len(b) }
	fmt.Println(forkjoin.MergeFunc([]string{"jay", "rook"}, []string{"crow", "raven"}, byLength))
	// Output: [jay rook crow raven]
}
