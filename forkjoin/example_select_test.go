package forkjoin_test

import (
	"fmt"
	"strings"

	"github.com/magpie/magpie/forkjoin"
)

func ExampleCollect() {
	lines := []string{"one two", "", "three"}
	words := forkjoin.Collect(len(lines), func(dst []string, lo, hi int) []string {
		for _, line := range lines[lo:hi] {
			dst = append(dst, strings.Fields(line)...)
		}
		return dst
	})
	fmt.Println(len(words), words)
	// Output: 3 [one two three]
}

func ExamplePartition() {
	xs := []int{1, 2, 3, 4, 5, 6}
	even := forkjoin.Partition(xs, func(x int) bool { return x%2 == 0 })
	fmt.Println(xs[:even], xs[even:])
	// Output: [2 4 6] [1 3 5]
}

func ExampleSelect() {
	times := []float64{12, 7, 90, 3, 8}
	median := forkjoin.Select(times, len(times)/2)
	fmt.Println(median)
	// Output: 8
}

func ExampleSelectFunc() {
	words := []string{"magpie", "jay", "crow"}
	fmt.Println(forkjoin.SelectFunc(words, 1, func(a, b string) int { return len(a) - len(b) }))
	// Output: crow
}

func ExampleTopK() {
	words := []string{"jay", "crow", "magpie", "rook"}
	longest := forkjoin.TopK(words, 2, func(a, b string) int { return len(b) - len(a) })
	fmt.Println(longest)
	// Output: [magpie crow]
}
