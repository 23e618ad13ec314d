package keyed_test

import (
	"fmt"
	"strings"

	"github.com/magpie/magpie/forkjoin/keyed"
)

type sale struct {
	shop  string
	price float64
}

var sales = []sale{{"north", 2.5}, {"south", 4}, {"north", 1}}

func ExampleReduce() {
	shops, totals := keyed.Reduce(sales,
		func(s sale) string { return s.shop },
		func(s sale) float64 { return s.price },
		func(a, b float64) float64 { return a + b })
	fmt.Println(shops, totals)
	// Output: [north south] [3.5 4]
}

func ExampleCount() {
	fmt.Println(keyed.Count(strings.Fields("To be or not to be"), strings.ToLower))
	// Output: [to be or not] [2 2 1 1]
}

func ExampleGroup() {
	fmt.Println(keyed.Group(strings.Fields("one two three four five six"), func(word string) int { return len(word) }))
	// Output: [3 5 4] [[one two six] [three] [four five]]
}

func ExampleDistinct() {
	fmt.Println(keyed.Distinct([]int{3, 1, 3, 2, 1}))
	// Output: [3 1 2]
}

func ExampleMatch() {
	type shop struct{ name, city string }
	shops := []shop{{"south", "Lyon"}, {"north", "Lille"}}
	lines := keyed.Match(sales, shops,
		func(s sale) string { return s.shop },
		func(s shop) string { return s.name },
		func(s sale, at shop) string { return fmt.Sprint(at.city, ":", s.price) })
	fmt.Println(lines)
	// Output: [Lille:2.5 Lyon:4 Lille:1]
}
