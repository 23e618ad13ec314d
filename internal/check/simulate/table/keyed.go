package main

import (
	"time"

	"github.com/magpie/magpie/forkjoin/keyed"
	"github.com/magpie/magpie/internal/check/simulate"
)

// reduceByKey shares the work of a row between its key and its value.
func reduceByKey(rows, keys int) func() {
	return func() {
		xs, each := make([]int32, rows), total/time.Duration(2*rows)
		for i := range xs {
			xs[i] = int32(i % keys)
		}
		_, counts := keyed.Reduce(xs,
			func(x int32) int32 { simulate.Work(each); return x },
			func(int32) int { simulate.Work(each); return 1 },
			add)
		must(len(counts) == keys && counts[keys-1] == rows/keys)
	}
}
