package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/jfcg/sorty/v2"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/internal/bench/peers/runner"
	"github.com/magpie/magpie/internal/bench/sortinput"
)

const (
	manyNumbers = 10_000_000
	slicesSort  = "slices.Sort"
)

func init() {
	twiceRayon := contest.Faster(2, "Rayon")
	rows := []contest.Row{numbersFieldRow()}
	for _, shape := range sortinput.Numbers[uint64]() {
		switch {
		case shape.Name == "uniform":
			rows = append(rows, numbersRow[uint64](shape.Name, "shapes", twiceRayon))
		case !slices.Contains(shapesOfEveryKind, shape.Name):
			rows = append(rows, numbersRow[uint64](shape.Name, "shapes", contest.Faster(1, "Rayon")))
		}
	}
	rows = append(rows,
		numbersRow[float64]("special", "shapes", contest.Faster(1, "Rayon")),
		numbersRow[float64]("uniform", "", twiceRayon),
		numbersRow[float32]("normal", "", contest.Faster(1, "Rayon")),
		numbersRow[int32]("uniform", "", contest.Faster(1, "Rayon")),
		numbersRow[int16]("uniform", "", contest.Faster(1, "Rayon")),
		numbersRow[uint8]("uniform", "", contest.Faster(1, "Rayon")),
		runsRow("organ-pipe"),
		runsRow("few-runs"),
		numbersByKeyRow("uniform", runner.ByKey, twiceRayon),
		numbersByKeyRow("distinct16", runner.ByKey, contest.Beside("Rayon")),
		numbersByKeyRow("sorted", runner.ByKey, contest.Faster(0.8, "Rayon")),
		numbersByKeyRow("uniform", runner.UnstableBy, contest.Faster(1.2, "Rayon")),
		firstCallRow(sortByKey),
	)
	short, shapes := matchup[uint64]{"Sort", magpieSort[uint64], slices.Sort[[]uint64], cmp.Compare[uint64]}, sortinput.Numbers[uint64]()
	for _, n := range []int{10, 100, 1000, 10_000} {
		for _, shape := range []string{"uniform", "sorted", "random-tail"} {
			rows = append(rows, short.shortRow(shapes, shape, n))
		}
	}
	rows = append(rows, short.fewValuesRows(shapes)...)
	rows = append(rows, short.shortRow(shapes, "uniform", 100_000),
		short.callersRow("uniform", shapes[0], 1000), short.callersRow("uniform", shapes[0], 50_000))
	register(contest.Suite{
		Name:  "numbers",
		Title: "Sorting numbers",
		Note: "`Sort` takes 10⁷ numbers beside Rayon's `par_sort_unstable`, or as many `uint64` as the row says beside `slices.Sort`. " +
			"`SortByKey` takes 5 million 16-byte pairs, beside `par_sort_by_key` unless the row names another. vqsort has one thread. " +
			"The machine's vector instructions matter here; `GODEBUG=cpu.avx2=off` times Magpie's portable path.",
		Rows:  rows,
		Means: []contest.Mean{{Group: "shapes", Target: twiceRayon, Headline: true}},
	})
}

func batchedNumbers[E sortinput.Number](input []E, batch int) *batchedInput[E] {
	return &batchedInput[E]{input, slices.Clone(input), batch, cmp.Compare[E], func(x E) uint64 {
		if E(1)/2 != 0 {
			return math.Float64bits(float64(x))
		}
		return uint64(x)
	}}
}

var sortByKey = matchup[sortinput.Pair]{
	name:   "SortByKey",
	magpie: func(xs []sortinput.Pair) { forkjoin.SortByKey(xs, keyOfPair) },
	order:  stableOrder(sortinput.ComparePairs),
}

func keyOfPair(p sortinput.Pair) uint64 { return p.Key }

func magpieSort[E sortinput.Number](xs []E) { forkjoin.Sort(xs) }

// sortySort keeps sorty's own ratio of goroutines to cores: three on two.
func sortySort[E any](xs []E) {
	sorty.MaxGor = uint64(contest.Workers() + contest.Workers()/2)
	sorty.SortSlice(xs)
}

// numbersFieldRow is the one row that the slower peers enter.
func numbersFieldRow() contest.Row {
	return contest.Row{
		Name: "Sort, uniform uint64, every peer", Headline: true,
		Targets: []contest.Target{
			contest.Faster(2, "Rayon"), contest.Beside("oneTBB"), contest.Beside("Java"),
			contest.Faster(1, "ips4o"), contest.Faster(1, "vqsort"), contest.Beside("sorty"), contest.Beside(slicesSort),
		},
		Prepare: func() ([]contest.Contestant, error) {
			batches := batchedNumbers(makeShape(sortinput.Numbers[uint64](), "uniform", manyNumbers, 2), manyNumbers)
			in := runner.NewInput(batches.input)
			return []contest.Contestant{
				batches.enter(contest.Magpie, magpieSort),
				runner.Rayon.Sort(in, runner.Unstable),
				runner.TBB.Sort(in, runner.Unstable),
				runner.Java.Sort(in, runner.Unstable),
				runner.IPS4o.Sort(in, runner.Unstable),
				runner.VQSort.Sort(in, runner.Unstable),
				batches.enter("sorty", sortySort),
				batches.enter(slicesSort, slices.Sort),
			}, nil
		},
	}
}

func numbersRow[E sortinput.Number](shape, group string, target contest.Target) contest.Row {
	return contest.Row{
		Name: fmt.Sprintf("Sort, %s %T", shape, E(0)), Group: group, Targets: []contest.Target{target},
		Prepare: func() ([]contest.Contestant, error) {
			batches := batchedNumbers(makeShape(sortinput.Numbers[E](), shape, manyNumbers, 1), manyNumbers)
			return []contest.Contestant{
				batches.enter(contest.Magpie, magpieSort),
				runner.Rayon.Sort(runner.NewInput(batches.input), runner.Unstable),
			}, nil
		},
	}
}

// runsRow stands beside Rayon's stable sort, which is the one that merges runs.
func runsRow(shape string) contest.Row {
	return contest.Row{
		Name: "Sort, " + shape + " uint64, beside par_sort", Targets: []contest.Target{contest.Faster(2, "Rayon")},
		Prepare: func() ([]contest.Contestant, error) {
			batches := batchedNumbers(makeShape(sortinput.Numbers[uint64](), shape, manyNumbers, 1), manyNumbers)
			return []contest.Contestant{
				batches.enter(contest.Magpie, magpieSort),
				runner.Rayon.Sort(runner.NewInput(batches.input), runner.Stable),
			}, nil
		},
	}
}

func numbersByKeyRow(shape string, rayon runner.Method, target contest.Target) contest.Row {
	name := "SortByKey, " + shape + " pairs"
	if rayon != runner.ByKey {
		name += ", beside " + string(rayon)
	}
	return contest.Row{
		Name: name, Targets: []contest.Target{target},
		Prepare: func() ([]contest.Contestant, error) {
			input := makeShape(sortinput.Pairs(), shape, manyPairs, 1)
			batches := sortByKey.batched(input, manyPairs)
			return []contest.Contestant{
				batches.enter(contest.Magpie, sortByKey.magpie),
				runner.Rayon.Sort(runner.NewInput(input), rayon),
			}, nil
		},
	}
}
