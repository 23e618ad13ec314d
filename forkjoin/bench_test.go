package forkjoin_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/magpie/magpie/forkjoin"
)

// These benchmarks are for profiling. The comparisons with peers, and the targets, are in internal/bench/peers.

func BenchmarkJoin(b *testing.B) {
	for _, n := range []int{1, 12, 20, 32} {
		b.Run(fmt.Sprintf("fib(%d)", n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = forkjoin.Invoke(context.Background(), fib, n)
			}
		})
	}
}

func BenchmarkFor(b *testing.B) {
	for _, n := range []int{2, 100, 10_000, 100_000, 1_000_000} {
		xs := make([]uint64, n)
		body := func(lo, hi int) {
			for i := lo; i < hi; i++ {
				xs[i] = xs[i]*6364136223846793005 + 1
			}
		}
		b.Run(fmt.Sprintf("%d/serial", n), func(b *testing.B) {
			for b.Loop() {
				body(0, n)
			}
		})
		b.Run(fmt.Sprintf("%d/parallel", n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				forkjoin.For(n, body)
			}
		})
	}
}

func BenchmarkGroupGo(b *testing.B) {
	task := func(*forkjoin.Worker) error { return nil }
	b.ReportAllocs()
	_ = forkjoin.Run(b.Context(), func(w *forkjoin.Worker) error {
		return forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
			for range b.N {
				g.Go(w, task)
			}
			return nil
		})
	})
}

func BenchmarkStream(b *testing.B) {
	double := func(_ context.Context, i int) (int, error) { return 2 * i, nil }
	b.ReportAllocs()
	for _, err := range forkjoin.Stream(b.Context(), upTo(b.N), double) {
		if err != nil {
			b.Fatal(err)
		}
	}
}
