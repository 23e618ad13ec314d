package forkjoin_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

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

func ExampleSortByKeys() {
	type visit struct {
		page string
		at   time.Time
	}
	noon := time.Date(2026, time.May, 1, 12, 0, 0, 0, time.UTC)
	visits := []*visit{{"/shop", noon}, {"/help", noon}, {"/shop", noon.Add(time.Hour)}}
	forkjoin.SortByKeys(visits, func(k *forkjoin.Key, v *visit) { k.String(v.page).Desc().Time(v.at) })
	for _, v := range visits {
		fmt.Println(v.page, v.at.Format(time.Kitchen))
	}
	// Output:
	// /help 12:00PM
	// /shop 1:00PM
	// /shop 12:00PM
}

func ExampleSortedIndexes() {
	names, grams := []string{"raven", "jay", "magpie"}, []float64{1200, 170, 220}
	order := forkjoin.SortedIndexes(len(grams), func(k *forkjoin.Key, i int) { k.Float(grams[i]) })
	names = forkjoin.Map(order, func(i int) string { return names[i] })
	fmt.Println(order, names)
	// Output: [1 2 0] [jay magpie raven]
}
