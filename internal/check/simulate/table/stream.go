package main

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/simulate"
)

// stream maps items of 10 µs in order.
func stream() {
	source := func(yield func(int) bool) {
		for i := 0; i < tasks && yield(i); i++ {
		}
	}
	next := 0
	for i, err := range forkjoin.Stream(context.Background(), source, func(_ context.Context, i int) (int, error) {
		simulate.Work(total / tasks)
		return i, nil
	}) {
		must(err == nil && i == next)
		next++
	}
	must(next == tasks)
}
