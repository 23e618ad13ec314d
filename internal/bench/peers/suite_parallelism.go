package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/internal/bench/sortinput"
	"github.com/magpie/magpie/sizing"
)

const (
	leastParallelism = 100.0
	// predictionTime is how long one turn goes on repeating a quick sort.
	predictionTime = 500 * time.Millisecond
)

func init() {
	var rows []contest.Row
	for _, shape := range []string{"uniform", "exponential", "zipf", "distinct16", "sorted", "reversed", "almost-sorted", "random-tail"} {
		rows = append(rows, numbersSpanRow[uint64](shape))
	}
	rows = append(rows, numbersSpanRow[uint8]("uniform"))

	stable := sortStableFunc(sortinput.ComparePairs)
	rows = append(rows,
		spanRow(sortByKey, sortinput.Pairs(), "uniform", func(xs []sortinput.Pair, in forkjoin.Option) { forkjoin.SortByKey(xs, keyOfPair, in) }),
		spanRow(sortFunc(sortinput.ComparePairs), sortinput.Pairs(), "random-tail", func(xs []sortinput.Pair, in forkjoin.Option) {
			forkjoin.SortFunc(xs, sortinput.ComparePairs, in)
		}),
		spanRow(stable, sortinput.Pairs(), "uniform", func(xs []sortinput.Pair, in forkjoin.Option) {
			forkjoin.SortStableFunc(xs, sortinput.ComparePairs, in)
		}),
		spanRow(sortStrings, sortinput.Strings(), "duplicates", func(xs []string, in forkjoin.Option) { forkjoin.Sort(xs, in) }),
		plainPassRow())

	register(contest.Suite{
		Name:  "parallelism",
		Title: "Parallelism of the sorts",
		Note: "`sizing.Predict` runs each sort of 10⁷ elements on one goroutine, split as for 256 workers. The time shown is the span, " +
			"and parallelism is work divided by span. It bounds the speed-up on any number of cores, and knows nothing of memory bandwidth. " +
			"One interrupt lengthens a span, so work and span are each the least of two runs or more, with the collector off. " +
			"Where a pass takes a few milliseconds, hardly a run escapes one: the last row has no serial part, and shows the most that this machine can measure for such a pass.",
		Rows: rows,
	})
}

func numbersSpanRow[E sortinput.Number](shape string) contest.Row {
	return contest.Row{
		Name: fmt.Sprintf("Sort, %s %T", shape, E(0)), Runs: 1,
		Prepare: func() ([]contest.Contestant, error) {
			input := batchedNumbers(makeShape(sortinput.Numbers[E](), shape, manyNumbers, 1), manyNumbers)
			return input.enterPredicted(func(xs []E, in forkjoin.Option) { forkjoin.Sort(xs, in) }), nil
		},
	}
}

func spanRow[E comparable](m matchup[E], shapes []sortinput.Shape[E], shape string, sort func([]E, forkjoin.Option)) contest.Row {
	return contest.Row{
		Name: fmt.Sprintf("%s, %s %s", m.name, shape, reflect.TypeFor[E]().Name()), Runs: 1,
		Prepare: func() ([]contest.Contestant, error) {
			return m.batched(makeShape(shapes, shape, manyNumbers, 1), manyNumbers).enterPredicted(sort), nil
		},
	}
}

func plainPassRow() contest.Row {
	return contest.Row{
		Name: "For, one pass that reads as many uint64", Runs: 1,
		Prepare: func() ([]contest.Contestant, error) {
			xs := makeShape(sortinput.Numbers[uint64](), "sorted", manyNumbers, 1)
			read := 0 // Predict runs one task at a time
			c := contest.Contestant{Name: contest.Magpie, Setup: func() { read = 0 }, Check: func() error {
				if read != len(xs) {
					return errors.New("the pass did not read every number")
				}
				return nil
			}}
			return predicted(c, nil, func(in forkjoin.Option) {
				forkjoin.For(len(xs), func(lo, hi int) {
					if !slices.Contains(xs[lo:hi], 0) {
						read += hi - lo
					}
				}, in)
			}), nil
		},
	}
}

func (b *batchedInput[E]) enterPredicted(sort func([]E, forkjoin.Option)) []contest.Contestant {
	return predicted(b.enter(contest.Magpie, nil), new(leastParallelism), func(in forkjoin.Option) { sort(b.work, in) })
}

// predicted has c report the least span of work's runs, and the least work divided by that.
func predicted(c contest.Contestant, target *float64, work func(in forkjoin.Option)) []contest.Contestant {
	best := sizing.Prediction{Work: math.MaxInt64, Span: math.MaxInt64}
	c.Run = nil
	c.Timed = func() (time.Duration, error) {
		defer debug.SetGCPercent(debug.SetGCPercent(-1))
		for start := time.Now(); ; {
			p, err := sizing.Predict(context.Background(), func(w *forkjoin.Worker) error {
				work(forkjoin.In(w))
				return nil
			})
			best.Work, best.Span = min(best.Work, p.Work), min(best.Span, p.Span)
			if err != nil || time.Since(start) > predictionTime {
				return best.Span, err
			}
			c.Setup()
			runtime.GC()
		}
	}
	c.Figures = func() []contest.Figure {
		return []contest.Figure{{Name: "parallelism", Value: best.Parallelism(), AtLeast: target}}
	}
	return []contest.Contestant{c}
}
