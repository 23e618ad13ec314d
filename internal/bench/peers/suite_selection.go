package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/magpie/magpie/examples/bfs"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/internal/bench/peers/runner"
)

const (
	fullSort  = "forkjoin.Sort"
	selectNth = "select_nth_unstable"
)

func init() {
	overSerial := func(name string, lead float64, d func() duel) contest.Row {
		return contest.Row{Name: name, Targets: []contest.Target{contest.Faster(lead, "serial")}, Prepare: func() ([]contest.Contestant, error) {
			field, _ := d().contestants(1)
			return field, nil
		}}
	}
	top := func(order func(i int) int) func() duel {
		return func() duel {
			xs := make([]uint64, manyRows)
			for i := range xs {
				xs[i] = uint64(order(i))
			}
			return topDuel(xs, 100)
		}
	}
	register(contest.Suite{
		Name: "selection", Title: "Selecting, collecting and partitioning",
		Note: "There are 10⁷ numbers. `serial` is a quickselect, a binary heap, or a loop of `append`; it calls the same comparator or predicate as Magpie. " +
			"Rust's `select_nth_unstable` runs on one core. The flat-map yields 0 to 3 numbers an index. " +
			"The searches are those of `examples/bfs`, beside a plain queue: the grid is 2,000 × 2,000, and the other graph has 10⁶ nodes and 8 times as many edges.",
		Rows: []contest.Row{
			{Name: "Select, median of uint64", Targets: []contest.Target{contest.Faster(6, fullSort), contest.Faster(1, selectNth)}, Prepare: medianOfIntegers},
			{Name: "Select, median of float64", Targets: []contest.Target{contest.Faster(6, fullSort)}, Prepare: medianOfFloats},
			overSerial("SelectFunc, median", 1, func() duel { return selectFuncDuel(randomNumbers(manyRows), manyRows) }),
			overSerial("TopK, 100 of random", 1.8, func() duel { return topDuel(randomNumbers(manyRows), 100) }),
			overSerial("TopK, 100 of ascending", 1.8, top(func(i int) int { return i })),
			overSerial("TopK, 100 of descending", 1.8, top(func(i int) int { return manyRows - i })),
			overSerial("Collect, flat-map", 2, func() duel { return flatMapDuel(randomNumbers(manyRows)) }),
			overSerial("Collect, breadth first over a grid", 1, func() duel { return searchDuel(bfs.Grid(2000)) }),
			overSerial("Collect, breadth first over a power-law graph", 1, func() duel { return searchDuel(bfs.PowerLaw(1_000_000, 8, 1)) }),
			overSerial("Partition, half kept", 2, func() duel { return partitionDuel(randomNumbers(manyRows), manyRows) }),
		},
	})
	register(contest.Suite{
		Name: "shortkeyed", Title: "Short inputs to grouping and selection",
		Note: "The serial versions are those of the two tables before. Keys are drawn from 10, or from as many as there are rows. `TopK` takes 10.",
		Rows: shortKeyedRows(),
	})
}

func shortKeyedRows() (rows []contest.Row) {
	add := func(name string, d func(n, calls int) duel) {
		for _, n := range []int{0, 10, 100, 1000, 10_000} {
			if n == 0 && (name == "Select" || name == "SelectFunc") {
				n = 1
			}
			rows = append(rows, contest.Row{
				Name: fmt.Sprintf("%s, %s items", name, humanize.Comma(int64(n))), Runs: 9,
				Targets: []contest.Target{contest.Within(1.25, "serial", 3*time.Microsecond)},
				Prepare: func() ([]contest.Contestant, error) {
					calls := 400_000 / (n + 200)
					field, _ := d(n, calls).contestants(calls)
					return field, nil
				},
			})
		}
	}
	for _, call := range keyedCalls {
		add(call+" by few keys", func(n, _ int) duel { return randomKeys(n, 10).duel(call) })
		add(call+" by many keys", func(n, _ int) duel { return randomKeys(n, uint64(n)).duel(call) })
	}
	copies := func(n, calls int) []uint64 { return slices.Repeat(randomNumbers(n), calls) }
	add("Select", func(n, calls int) duel { return selectDuel(copies(n, calls), n) })
	add("SelectFunc", func(n, calls int) duel { return selectFuncDuel(copies(n, calls), n) })
	add("TopK", func(n, _ int) duel { return topDuel(randomNumbers(n), 10) })
	add("Collect", func(n, _ int) duel { return flatMapDuel(randomNumbers(n)) })
	add("Partition", func(n, calls int) duel { return partitionDuel(copies(n, calls), n) })
	return rows
}

func randomNumbers(n int) []uint64 {
	r := rand.New(rand.NewPCG(2, uint64(n)))
	xs := make([]uint64, n)
	for i := range xs {
		xs[i] = r.Uint64()
	}
	return xs
}

// inPlace is for work that changes its input. Each call of next gives the next n
// items of a copy of original, and setup makes the copy fresh.
func inPlace[E any](original []E, n int) (next func() []E, setup func()) {
	scratch, at := make([]E, len(original)), 0
	return func() []E { at += n; return scratch[at-n : at] }, func() { at = 0; copy(scratch, original) }
}

func known(digest uint64) func() uint64 { return func() uint64 { return digest } }

func besideSort[E cmp.Ordered](xs []E, bits func(E) uint64) (_ []contest.Contestant, median uint64) {
	next, setup := inPlace(xs, len(xs))
	field, median := duel{
		setup:  setup,
		magpie: func() func() uint64 { return known(bits(forkjoin.Select(next(), len(xs)/2))) },
		serial: func() func() uint64 { xs := next(); forkjoin.Sort(xs); return known(bits(xs[len(xs)/2])) },
	}.contestants(1)
	field[1].Name = fullSort
	return field, median
}

func medianOfIntegers() ([]contest.Contestant, error) {
	xs := randomNumbers(manyRows)
	field, median := besideSort(xs, itself)
	rust := runner.OverRows(runner.NewInput(integerRows(len(xs), func(_ *rand.Rand, i int) uint64 { return xs[i] }).rows), "Select", median)
	rust.Name = selectNth
	return append(field, rust), nil
}

func medianOfFloats() ([]contest.Contestant, error) {
	field, _ := besideSort(forkjoin.Map(randomNumbers(manyRows), func(x uint64) float64 { return float64(int64(x)) }), math.Float64bits)
	return field, nil
}

// The functions are variables, so that the serial loops cannot inline them either.
var (
	compareNumbers = func(a, b uint64) int { return cmp.Compare(a, b) }
	isOddNumber    = func(x uint64) bool { return x%2 == 1 }
)

func selectDuel(xs []uint64, n int) duel {
	next, setup := inPlace(xs, n)
	return duel{
		setup:  setup,
		magpie: func() func() uint64 { return known(forkjoin.Select(next(), n/2)) },
		serial: func() func() uint64 { return known(quickselect(next(), n/2, splitNumbers)) },
	}
}

func selectFuncDuel(xs []uint64, n int) duel {
	next, setup := inPlace(xs, n)
	return duel{
		setup:  setup,
		magpie: func() func() uint64 { return known(forkjoin.SelectFunc(next(), n/2, compareNumbers)) },
		serial: func() func() uint64 { return known(quickselect(next(), n/2, splitCompared)) },
	}
}

// quickselect takes a split that leaves none greater than pivot before its result, and none less from there on.
func quickselect(xs []uint64, k int, split func(xs []uint64, pivot uint64) int) uint64 {
	for len(xs) > 1 {
		if at := split(xs, xs[(len(xs)-1)/2]); k < at {
			xs = xs[:at]
		} else {
			xs, k = xs[at:], k-at
		}
	}
	return xs[0]
}

func splitNumbers(xs []uint64, pivot uint64) int {
	return hoare(xs, func(x uint64) bool { return x < pivot }, func(x uint64) bool { return x > pivot })
}

func splitCompared(xs []uint64, pivot uint64) int {
	return hoare(xs, func(x uint64) bool { return compareNumbers(x, pivot) < 0 }, func(x uint64) bool { return compareNumbers(x, pivot) > 0 })
}

// hoare is small enough to be inlined, and its functions with it.
func hoare(xs []uint64, less, greater func(uint64) bool) int {
	for i, j := 0, len(xs)-1; ; i, j = i+1, j-1 {
		for less(xs[i]) {
			i++
		}
		for greater(xs[j]) {
			j--
		}
		if i >= j {
			return j + 1
		}
		xs[i], xs[j] = xs[j], xs[i]
	}
}

func digestNumbers(xs []uint64) func() uint64 {
	return func() uint64 { return digestInOrder(xs, itself) }
}

func topDuel(xs []uint64, k int) duel {
	return duel{
		magpie: func() func() uint64 { return digestNumbers(forkjoin.TopK(xs, k, compareNumbers)) },
		serial: func() func() uint64 { return digestNumbers(topByHeap(xs, min(k, len(xs)), compareNumbers)) },
	}
}

// topByHeap keeps the least k in a heap with the greatest at its root.
func topByHeap(xs []uint64, k int, compare func(a, b uint64) int) []uint64 {
	heap := slices.Clone(xs[:k])
	for i := k/2 - 1; i >= 0; i-- {
		siftDown(heap, i, compare)
	}
	for _, x := range xs[k:] {
		if compare(x, heap[0]) < 0 {
			heap[0] = x
			siftDown(heap, 0, compare)
		}
	}
	slices.SortFunc(heap, compare)
	return heap
}

func siftDown(heap []uint64, i int, compare func(a, b uint64) int) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && compare(heap[child+1], heap[child]) > 0 {
			child++
		}
		if compare(heap[child], heap[i]) <= 0 {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

func flatMapDuel(xs []uint64) duel {
	expand := func(dst []uint64, lo, hi int) []uint64 {
		for _, x := range xs[lo:hi] {
			for i := range x % 4 {
				dst = append(dst, x+i)
			}
		}
		return dst
	}
	return duel{
		magpie: func() func() uint64 { return digestNumbers(forkjoin.Collect(len(xs), expand)) },
		serial: func() func() uint64 { return digestNumbers(expand(nil, 0, len(xs))) },
	}
}

func searchDuel(g *bfs.Graph) duel {
	digest := func(levels []int32) func() uint64 {
		return func() uint64 { return digestInOrder(levels, func(level int32) uint64 { return uint64(level) }) }
	}
	return duel{
		magpie: func() func() uint64 {
			levels, _ := bfs.Levels(context.Background(), g, 0) // only a context that ends makes it fail
			return digest(levels)
		},
		serial: func() func() uint64 { return digest(bfs.SerialLevels(g, 0)) },
	}
}

func partitionDuel(xs []uint64, n int) duel {
	next, setup := inPlace(xs, n)
	return duel{
		setup:  setup,
		magpie: func() func() uint64 { xs := next(); forkjoin.Partition(xs, isOddNumber); return digestNumbers(xs) },
		serial: func() func() uint64 {
			xs := next()
			kept, rest := xs[:0], []uint64(nil)
			for _, x := range xs {
				if isOddNumber(x) {
					kept = append(kept, x)
				} else {
					rest = append(rest, x)
				}
			}
			return digestNumbers(append(kept, rest...))
		},
	}
}
