package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/sourcegraph/conc/iter"
	"golang.org/x/sync/errgroup"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/peers/contest"
)

func init() {
	var rows []contest.Row
	for _, call := range loopCalls() {
		if !slices.Contains([]string{"For", "Reduce", "Map"}, call.name) {
			continue
		}
		rows = append(rows,
			computeBoundRow(call, "even", func(int) uint64 { return 400 }),
			computeBoundRow(call, "cost in the last 1%", func(i int) uint64 {
				if i < computeBoundItems*99/100 {
					return 4
				}
				return 40_000
			}))
	}
	rows[0].Headline = true
	tinyTargets := []contest.Target{contest.Faster(50, "errgroup"), contest.Faster(5, "conc")}
	register(contest.Suite{
		Name:  "loops",
		Title: "Loops",
		Note: "The compute-bound loops have 100,000 items and no `Grain`. The tiny bodies do one multiplication; " +
			"errgroup has its limit set to the worker count, and conc uses `iter`.",
		Rows: append(rows,
			contest.Row{Name: "ForEach, 200,000 tiny bodies", Headline: true, Targets: tinyTargets, Prepare: tinyForEachField},
			contest.Row{Name: "MapErr, 200,000 tiny bodies", Targets: tinyTargets, Prepare: tinyMapErrField},
		),
	})
	register(contest.Suite{
		Name:  "smallloops",
		Title: "Short loops",
		Note: "Bodies are tiny, so that any overhead shows. `serial` is a plain loop that calls the same function value. " +
			"For `Scan`, here and in the next table, it is the same fixed tree run serially, with two calls an item.",
		Rows: shortLoopRows(),
	})
	register(contest.Suite{
		Name:  "busyloops",
		Title: "Loops on a busy machine",
		Note:  "100 goroutines call at once, each over 50,000 items with tiny bodies. A time is the elapsed time divided by the calls made.",
		Rows:  busyLoopRows(),
	})
}

func shortLoopRows() (rows []contest.Row) {
	for _, call := range loopCalls() {
		for _, n := range []int{0, 100, 1000, 10_000} {
			name := fmt.Sprintf("%s, %s items", call.name, humanize.Comma(int64(n)))
			rows = append(rows, tinyBodyRow(name, call, n, 1, 2_000_000/(n+100), contest.Within(1.1, "serial", 2*time.Microsecond)))
		}
	}
	return rows
}

func busyLoopRows() (rows []contest.Row) {
	for _, call := range loopCalls() {
		rows = append(rows, tinyBodyRow(call.name, call, 50_000, 100, 4, contest.Share(0.9, "serial")))
	}
	return rows
}

func tinyBodyRow(name string, call loopCall, items, callers, repeats int, target contest.Target) contest.Row {
	return contest.Row{Name: name, Targets: []contest.Target{target}, Prepare: func() ([]contest.Contestant, error) {
		magpie, serial := call.contestants(counting(items), triple, callers, repeats)
		return []contest.Contestant{magpie, serial}, nil
	}}
}

const computeBoundItems = 100_000

// churn takes about a nanosecond a round, in registers alone.
func churn(rounds uint64) uint64 {
	x := rounds
	for range rounds {
		x = x*6364136223846793005 + 1442695040888963407
	}
	return x
}

func computeBoundRow(call loopCall, shape string, rounds func(i int) uint64) contest.Row {
	return contest.Row{
		Name: call.name + ", " + shape, Runs: 11, Targets: []contest.Target{contest.Share(0.95, contest.Ceiling)},
		Prepare: func() ([]contest.Contestant, error) {
			xs := tabulate(computeBoundItems, rounds)
			magpie, serial := call.contestants(xs, churn, 1, 1)
			_, ceiling := call.contestants(xs, churn, contest.Workers(), 1)
			ceiling.Name = contest.Ceiling
			return []contest.Contestant{magpie, serial, ceiling}, nil
		},
	}
}

func tabulate(n int, f func(i int) uint64) []uint64 {
	xs := make([]uint64, n)
	for i := range xs {
		xs[i] = f(i)
	}
	return xs
}

func triple(x uint64) uint64 { return 3 * x }

func counting(n int) []uint64 { return tabulate(n, func(i int) uint64 { return uint64(i) }) }

// tripling enters a function that should triple each of xs, into out or into a slice of its own.
func tripling(name string, xs []uint64, run func(out []uint64) ([]uint64, error)) contest.Contestant {
	out := make([]uint64, len(xs))
	var got []uint64
	var err error
	return contest.Contestant{
		Name:  name,
		Setup: func() { clear(out) },
		Run:   func() { got, err = run(out) },
		Check: func() error {
			if !slices.EqualFunc(xs, got, func(x, y uint64) bool { return y == triple(x) }) {
				return errors.Join(err, fmt.Errorf("wrong result for %d items", len(xs)))
			}
			return err
		},
	}
}

func tripleOnErrgroup(xs, out []uint64) ([]uint64, error) {
	var group errgroup.Group
	group.SetLimit(contest.Workers())
	for i, x := range xs {
		group.Go(func() error { out[i] = triple(x); return nil })
	}
	return out, group.Wait()
}

func tinyForEachField() ([]contest.Contestant, error) {
	xs := counting(200_000)
	return []contest.Contestant{
		tripling(contest.Magpie, xs, func(out []uint64) ([]uint64, error) {
			return out, forkjoin.ForEach(context.Background(), xs, func(_ context.Context, i int, x uint64) error {
				out[i] = triple(x)
				return nil
			})
		}),
		tripling("errgroup", xs, func(out []uint64) ([]uint64, error) { return tripleOnErrgroup(xs, out) }),
		tripling("conc", xs, func(out []uint64) ([]uint64, error) {
			iter.ForEachIdx(xs, func(i int, x *uint64) { out[i] = triple(*x) })
			return out, nil
		}),
	}, nil
}

func tinyMapErrField() ([]contest.Contestant, error) {
	xs := counting(200_000)
	return []contest.Contestant{
		tripling(contest.Magpie, xs, func([]uint64) ([]uint64, error) {
			return forkjoin.MapErr(context.Background(), xs, func(_ context.Context, x uint64) (uint64, error) {
				return triple(x), nil
			})
		}),
		tripling("errgroup", xs, func([]uint64) ([]uint64, error) { return tripleOnErrgroup(xs, make([]uint64, len(xs))) }),
		tripling("conc", xs, func([]uint64) ([]uint64, error) {
			return iter.MapErr(xs, func(x *uint64) (uint64, error) { return triple(*x), nil })
		}),
	}, nil
}
