package forkjoin_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/runtime/compute"
)

func fib(w *forkjoin.Worker, n int) int {
	if n < 2 {
		return n
	}
	a, b := forkjoin.Join(w, fib, n-1, n-2) // a fork at every call: no cutoff
	return a + b
}

func Example() {
	ctx, words := context.Background(), []string{"wren", "crow", "magpie"}

	n, err := forkjoin.Invoke(ctx, fib, 20)
	forkjoin.Sort(words)

	fmt.Println(n, err, words)
	// Output: 6765 <nil> [crow magpie wren]
}

type summing[N int | float64] []N

func (xs summing[N]) Compute(w *forkjoin.Worker) N {
	if len(xs) == 1 {
		return xs[0]
	}
	a, b := forkjoin.JoinTasks[N](w, xs[:len(xs)/2], xs[len(xs)/2:])
	return a + b
}

func ExampleJoinTasks() {
	start := func(w *forkjoin.Worker, xs summing[float64]) float64 { return xs.Compute(w) }
	fmt.Println(forkjoin.Invoke(context.Background(), start, summing[float64]{0.5, 1, 2}))
	// Output: 3.5 <nil>
}

type folder struct {
	bytes    int
	children []*folder
}

func size(w *forkjoin.Worker, f *folder) int {
	return f.bytes + forkjoin.JoinAll(w, size, f.children, func(a, b int) int { return a + b })
}

func ExampleJoinAll() {
	root := &folder{1, []*folder{{bytes: 20}, {300, []*folder{{bytes: 4000}}}, {bytes: 50_000}}}
	fmt.Println(forkjoin.Invoke(context.Background(), size, root))
	// Output: 54321 <nil>
}

func ExampleEach() {
	// Can some of the coins make 61?
	coins := []int{50, 20, 20, 20, 5, 1}
	type purse struct{ next, missing int }
	var found atomic.Bool
	var search func(*forkjoin.Worker, purse)
	search = func(w *forkjoin.Worker, p purse) {
		if p.missing == 0 {
			found.Store(true)
		}
		branches := make([]purse, 0, 8) // stays on the stack
		for i := p.next; i < len(coins) && !found.Load(); i++ {
			if coins[i] <= p.missing {
				branches = append(branches, purse{i + 1, p.missing - coins[i]})
			}
		}
		forkjoin.Each(w, search, branches)
	}
	err := forkjoin.Run(context.Background(), func(w *forkjoin.Worker) error {
		search(w, purse{missing: 61})
		return nil
	})
	fmt.Println(found.Load(), err)
	// Output: true <nil>
}

func ExampleScope() {
	// Search the tree in which n has the children 2n and 2n+1.
	var found atomic.Int64
	err := forkjoin.Run(context.Background(), func(w *forkjoin.Worker) error {
		return forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
			var visit func(w *forkjoin.Worker, n int64)
			visit = func(w *forkjoin.Worker, n int64) {
				if n*n == 1369 {
					found.Store(n)
					g.Stop()
				} else if n < 1000 {
					g.Go(w, func(w *forkjoin.Worker) error { visit(w, 2*n); return nil })
					visit(w, 2*n+1)
				}
			}
			visit(w, 1)
			return nil
		})
	})
	fmt.Println(found.Load(), err)
	// Output: 37 <nil>
}

func ExampleFor() {
	squares := make([]int, 5)
	forkjoin.For(len(squares), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			squares[i] = i * i
		}
	})
	fmt.Println(squares)
	// Output: [0 1 4 9 16]
}

func ExampleReduce() {
	xs := []float64{0.5, 1.5, 2, 4}
	sum := forkjoin.Reduce(len(xs), func(lo, hi int) (sum float64) {
		for _, x := range xs[lo:hi] {
			sum += x
		}
		return sum
	}, func(a, b float64) float64 { return a + b })
	fmt.Println(sum)
	// Output: 8
}

func ExampleFold() {
	words := strings.Fields("one for sorrow two for joy")
	counts := forkjoin.Fold(len(words),
		func() map[string]int { return map[string]int{} },
		func(counts map[string]int, lo, hi int) map[string]int {
			for _, word := range words[lo:hi] {
				counts[word]++
			}
			return counts
		},
		func(a, b map[string]int) map[string]int {
			for word, n := range b {
				a[word] += n
			}
			return a
		})
	fmt.Println(counts["for"])
	// Output: 2
}

func ExampleMapErr() {
	ctx := context.Background()
	numbers, err := forkjoin.MapErr(ctx, []string{"1", "2", "three"}, func(_ context.Context, s string) (int, error) {
		return strconv.Atoi(s)
	})
	fmt.Println(numbers, err)
	// Output: [] strconv.Atoi: parsing "three": invalid syntax
}

func ExampleStream() {
	ctx, lines := context.Background(), slices.Values([]string{"three for a girl", "four for a boy"})
	shout := func(_ context.Context, line string) (string, error) { return strings.ToUpper(line), nil }
	for line, err := range forkjoin.Stream(ctx, lines, shout) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(line)
	}
	// Output:
	// THREE FOR A GIRL
	// FOUR FOR A BOY
}

func ExampleWorker_Err() {
	var search func(w *forkjoin.Worker, depth int) int
	search = func(w *forkjoin.Worker, depth int) int {
		if depth == 0 || w.Err() != nil {
			return 1
		}
		a, b := forkjoin.Join(w, search, depth-1, depth-1)
		return a + b
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	fmt.Println(forkjoin.Invoke(ctx, search, 60))
	// Output: 0 context deadline exceeded
}

func ExamplePanicError() {
	defer func() {
		if p, ok := recover().(*forkjoin.PanicError); ok {
			fmt.Println(p.Value) // p.Stack shows where
		}
	}()
	forkjoin.For(100, func(_, _ int) { panic(errors.New("bad input")) })
	// Output: bad input
}

func ExampleOn() {
	pool, err := compute.New(compute.Workers(2), compute.Name("thumbnails"))
	if err != nil {
		log.Fatal(err)
	}
	lengths := forkjoin.Map([]string{"jay", "rook"}, func(s string) int { return len(s) }, forkjoin.On(pool))
	fmt.Println(lengths, pool.Stats().Jobs)
	// Output: [3 4] 1
}
