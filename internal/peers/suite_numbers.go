package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/twotwotwo/sorts/sortutil"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/peers/contest"
	"github.com/magpie/magpie/internal/peers/runner"
	"github.com/magpie/magpie/internal/sortinput"
)

const (
	manyNumbers = 10_000_000
	manyKeyed   = 5_000_000
	slicesSort  = "slices.Sort"
)

func init() {
	twiceRayon := contest.Faster(2, "Rayon")
	rows := []contest.Row{numbersFieldRow()}
	for _, shape := range sortinput.Numbers[uint64]() {
		if shape.Name == "uniform" {
			rows = append(rows, numbersRow[uint64](shape.Name, "shapes", twiceRayon))
		} else {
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
		numbersByKeyRow("uniform", twiceRayon),
		numbersByKeyRow("distinct16", contest.Beside("Rayon")),
		numbersByKeyRow("sorted", contest.Beside("Rayon")),
	)
	for _, n := range []int{10, 100, 1000, 10_000} {
		for _, shape := range []string{"uniform", "sorted", "random-tail"} {
			rows = append(rows, shortNumbersRow(shape, n))
		}
	}
	rows = append(rows, shortNumbersRow("uniform", 100_000), numbersCallersRow(1000), numbersCallersRow(50_000))
	register(contest.Suite{
		Name:  "numbers",
		Title: "Sorting numbers",
		Note: "`Sort` takes 10⁷ numbers unless the row gives a length, beside Rayon's `par_sort_unstable`. " +
			"`SortByKey` takes 5 million 16-byte pairs, beside `par_sort_by_key`. " +
			"Magpie uses AVX-512 where the CPU has it; `GODEBUG=cpu.avx512f=off` times its portable path.",
		Rows:  rows,
		Means: []contest.Mean{{Group: "shapes", Target: twiceRayon, Headline: true}},
	})
}

func makeShape[E any](shapes []sortinput.Shape[E], name string, n int, seed uint64) []E {
	shape, ok := sortinput.Find(shapes, name)
	if !ok {
		panic("no input shape is named " + name)
	}
	return shape.Make(n, seed)
}

// A sortJob is an input that is cut into batches, each sorted by one call.
type sortJob[E any] struct {
	input, work []E
	batch       int
	compare     func(a, b E) int
	digest      func(E) uint64
}

func newNumbersJob[E sortinput.Number](input []E, batch int) *sortJob[E] {
	return &sortJob[E]{input, slices.Clone(input), batch, cmp.Compare[E], func(x E) uint64 {
		if E(1)/2 != 0 {
			return math.Float64bits(float64(x))
		}
		return uint64(x)
	}}
}

// checksum does not depend on the order of xs. With a check of the order it
// stands in for slices.Sort's answer, which takes longer than all the timed runs.
func (j *sortJob[E]) checksum(xs []E) (sum uint64) {
	for _, x := range xs {
		hi, lo := bits.Mul64(j.digest(x), 0x9e3779b97f4a7c15)
		sum += hi ^ lo
	}
	return sum
}

func (j *sortJob[E]) enter(name string, sort func([]E)) contest.Contestant {
	want := j.checksum(j.input)
	return contest.Contestant{
		Name:  name,
		Ops:   len(j.input) / j.batch,
		Setup: func() { copy(j.work, j.input) },
		Run: func() {
			for xs := range slices.Chunk(j.work, j.batch) {
				sort(xs)
			}
		},
		Check: func() error {
			for xs := range slices.Chunk(j.work, j.batch) {
				if !slices.IsSortedFunc(xs, j.compare) {
					return errors.New("the result is out of order")
				}
			}
			if j.checksum(j.work) != want {
				return errors.New("the result does not hold the input's items")
			}
			return nil
		},
	}
}

func magpieSort[E sortinput.Number](xs []E) { forkjoin.Sort(xs) }

// numbersFieldRow is the one row that the slower peers enter.
func numbersFieldRow() contest.Row {
	return contest.Row{
		Name: "Sort, uniform uint64, every peer", Headline: true,
		Targets: []contest.Target{
			contest.Faster(2, "Rayon"), contest.Beside("oneTBB"), contest.Beside("Java"),
			contest.Beside("twotwotwo/sorts"), contest.Beside(slicesSort),
		},
		Prepare: func() ([]contest.Contestant, error) {
			job := newNumbersJob(makeShape(sortinput.Numbers[uint64](), "uniform", manyNumbers, 2), manyNumbers)
			in := runner.NewInput(job.input)
			return []contest.Contestant{
				job.enter(contest.Magpie, magpieSort),
				runner.Rayon.Sort(in, runner.Unstable),
				runner.TBB.Sort(in, runner.Unstable),
				runner.Java.Sort(in, runner.Unstable),
				job.enter("twotwotwo/sorts", sortutil.Uint64s),
				job.enter(slicesSort, slices.Sort),
			}, nil
		},
	}
}

func numbersRow[E sortinput.Number](shape, group string, target contest.Target) contest.Row {
	return contest.Row{
		Name: fmt.Sprintf("Sort, %s %T", shape, E(0)), Group: group, Targets: []contest.Target{target},
		Prepare: func() ([]contest.Contestant, error) {
			job := newNumbersJob(makeShape(sortinput.Numbers[E](), shape, manyNumbers, 1), manyNumbers)
			return []contest.Contestant{
				job.enter(contest.Magpie, magpieSort),
				runner.Rayon.Sort(runner.NewInput(job.input), runner.Unstable),
			}, nil
		},
	}
}

func numbersByKeyRow(shape string, target contest.Target) contest.Row {
	return contest.Row{
		Name: "SortByKey, " + shape + " pairs", Targets: []contest.Target{target},
		Prepare: func() ([]contest.Contestant, error) {
			input := makeShape(sortinput.Pairs(), shape, manyKeyed, 1)
			job := &sortJob[sortinput.Pair]{
				input: input, work: slices.Clone(input), batch: manyKeyed,
				// Value is the place in the input, so this is the stable order.
				compare: func(a, b sortinput.Pair) int {
					return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value))
				},
				digest: func(p sortinput.Pair) uint64 { return p.Key ^ bits.Reverse64(p.Value) },
			}
			return []contest.Contestant{
				job.enter(contest.Magpie, func(xs []sortinput.Pair) {
					forkjoin.SortByKey(xs, func(p sortinput.Pair) uint64 { return p.Key })
				}),
				runner.Rayon.Sort(runner.NewInput(input), runner.ByKey),
			}, nil
		},
	}
}

// newBatchesJob holds inputs that all differ, so no branch predictor learns them.
func newBatchesJob(shape string, n, batches int) *sortJob[uint64] {
	var input []uint64
	for seed := range uint64(batches) {
		input = append(input, makeShape(sortinput.Numbers[uint64](), shape, n, seed)...)
	}
	return newNumbersJob(input, n)
}

func shortNumbersRow(shape string, n int) contest.Row {
	return contest.Row{
		Name:    fmt.Sprintf("Sort, %d %s uint64", n, shape),
		Targets: []contest.Target{contest.Within(1.1, slicesSort, 100*time.Nanosecond)},
		Prepare: func() ([]contest.Contestant, error) {
			job := newBatchesJob(shape, n, max(1, 100_000/n))
			return []contest.Contestant{job.enter(contest.Magpie, magpieSort), job.enter(slicesSort, slices.Sort)}, nil
		},
	}
}

func numbersCallersRow(n int) contest.Row {
	const callers = 100
	return contest.Row{
		Name:    fmt.Sprintf("Sort, %d uniform uint64, %d callers at once", n, callers),
		Targets: []contest.Target{contest.Share(0.9, slicesSort)},
		Prepare: func() ([]contest.Contestant, error) {
			job := newBatchesJob("uniform", n, callers)
			together := func(name string, sort func([]uint64)) contest.Contestant {
				var calls sync.WaitGroup
				c := job.enter(name, func(xs []uint64) { calls.Go(func() { sort(xs) }) })
				start := c.Run
				c.Run = func() { start(); calls.Wait() }
				return c
			}
			return []contest.Contestant{together(contest.Magpie, magpieSort), together(slicesSort, slices.Sort)}, nil
		},
	}
}
