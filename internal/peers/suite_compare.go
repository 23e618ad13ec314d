package main

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/peers/contest"
	"github.com/magpie/magpie/internal/peers/runner"
	"github.com/magpie/magpie/internal/sortinput"
)

const (
	manyStrings = 2_000_000
	manyPairs   = 5_000_000
	fewerPairs  = 1_000_000
	manyRecords = 500_000
	namesake    = "slices"
)

func init() {
	var rows []contest.Row
	for _, shape := range sortinput.Strings() {
		rows = append(rows, stringsRow(shape.Name, func() ([]string, error) { return shape.Make(manyStrings, 1), nil }))
	}
	register(contest.Suite{
		Name:  "strings",
		Title: "Sorting strings",
		Note: "`Sort` takes 2 million strings, or all the lines of Go's source, beside `slices.Sort` and Rayon's " +
			"`par_sort_unstable`. On every side the strings are slices of one buffer.",
		Rows: append(rows, stringsRow("Go source lines", sortinput.GoSource)),
		Means: []contest.Mean{
			{Group: "shapes", Target: contest.Faster(2, "Rayon"), Headline: true},
			{Group: "shapes", Target: contest.Faster(5, namesake)},
		},
	})

	pairs, records := sortinput.Pairs(), sortinput.Records()
	unstable, stable := sortFunc(sortinput.ComparePairs), sortStableFunc(sortinput.ComparePairs)
	computed := sortFunc(compareComputedKeys)
	register(contest.Suite{
		Name:  "comparators",
		Title: "Sorting with a comparator",
		Note: "Each sort stands beside its namesake in `slices`, and Rayon's `par_sort_unstable_by` or `par_sort_by`. " +
			"Pairs take 16 bytes and records 128. The comparator is `cmp.Compare` of one field unless the row says " +
			"otherwise. Magpie finds such a field and predicts the comparator from it; a computed key shows the sort without that help.",
		Rows: []contest.Row{
			targetRow(unstable, runner.UnstableBy),
			targetRow(stable, runner.StableBy),
			stable.row("a million pairs, 16 distinct keys", pairs, "distinct16", fewerPairs),
			stable.row("a million pairs, almost sorted", pairs, "almost-sorted", fewerPairs),
			computed.row("a million pairs, by a computed key", pairs, "uniform", fewerPairs),
			sortStableFunc(compareComputedKeys).row("a million pairs, by a computed key", pairs, "uniform", fewerPairs),
			sortFunc(sortinput.CompareRecords).row("500,000 records", records, "uniform", manyRecords),
			sortFunc(sortinput.CompareRecordsCostly).row("500,000 records, by name in any case", records, "uniform", manyRecords),
		},
	})

	rows = nil
	for _, n := range []int{10, 1000, 10_000} {
		rows = append(rows,
			sortStrings.shortRow(sortinput.Strings(), "words", n), sortStrings.shortRow(sortinput.Strings(), "urls", n),
			unstable.shortRow(pairs, "uniform", n), unstable.shortRow(pairs, "sorted", n), stable.shortRow(pairs, "uniform", n))
	}
	register(contest.Suite{
		Name:  "shortsorts",
		Title: "Short and concurrent sorts of strings and pairs",
		Note:  "Each call has an input of its own, and stands beside its namesake in `slices`.",
		Rows: append(rows,
			sortStrings.callersRow("words", sortinput.Strings()[0]),
			unstable.callersRow("pairs", pairs[0]),
			stable.callersRow("pairs", pairs[0]),
			computed.callersRow("pairs by a computed key", pairs[0])),
	})
}

// compareComputedKeys orders pairs in a way that follows no field.
func compareComputedKeys(a, b sortinput.Pair) int {
	return cmp.Compare(bits.ReverseBytes64(a.Key), bits.ReverseBytes64(b.Key))
}

// A matchup is one of Magpie's sorts and its namesake in package slices.
type matchup[E comparable] struct {
	name           string
	magpie, serial func([]E)
	order          func(a, b E) int // of the result
}

var sortStrings = matchup[string]{"Sort", func(xs []string) { forkjoin.Sort(xs) }, slices.Sort[[]string], strings.Compare}

func sortFunc[E comparable](compare func(a, b E) int) matchup[E] {
	return matchup[E]{
		"SortFunc",
		func(xs []E) { forkjoin.SortFunc(xs, compare) },
		func(xs []E) { slices.SortFunc(xs, compare) },
		compare,
	}
}

func sortStableFunc(compare func(a, b sortinput.Pair) int) matchup[sortinput.Pair] {
	return matchup[sortinput.Pair]{
		"SortStableFunc",
		func(xs []sortinput.Pair) { forkjoin.SortStableFunc(xs, compare) },
		func(xs []sortinput.Pair) { slices.SortStableFunc(xs, compare) },
		func(a, b sortinput.Pair) int { return cmp.Or(compare(a, b), cmp.Compare(a.Value, b.Value)) },
	}
}

func (m matchup[E]) job(input []E, batch int) *sortJob[E] {
	seed := maphash.MakeSeed()
	return &sortJob[E]{input, slices.Clone(input), batch, m.order, func(x E) uint64 { return maphash.Comparable(seed, x) }}
}

func (m matchup[E]) contestants(input []E, batch int) []contest.Contestant {
	job := m.job(input, batch)
	return []contest.Contestant{job.enter(contest.Magpie, m.magpie), job.enter(namesake, m.serial)}
}

func stringsRow(name string, load func() ([]string, error)) contest.Row {
	return contest.Row{
		Name: "Sort, " + name, Group: "shapes", Runs: 2,
		Targets: []contest.Target{contest.Beside("Rayon"), contest.Beside(namesake)},
		Prepare: func() ([]contest.Contestant, error) {
			input, err := load()
			if err != nil {
				return nil, err
			}
			text := strings.Join(input, "")
			for i, s := range input {
				input[i], text = text[:len(s)], text[len(s):]
			}
			return append(sortStrings.contestants(input, len(input)), runner.Rayon.Sort(runner.NewInput(input), runner.Unstable)), nil
		},
	}
}

func targetRow(m matchup[sortinput.Pair], rayon runner.Method) contest.Row {
	return contest.Row{
		Name: m.name + ", 5 million pairs", Headline: rayon == runner.UnstableBy, Runs: 2,
		Targets: []contest.Target{contest.Faster(4, namesake), contest.Beside("Rayon")},
		Prepare: func() ([]contest.Contestant, error) {
			input := makeShape(sortinput.Pairs(), "uniform", manyPairs, 1)
			return append(m.contestants(input, manyPairs), runner.Rayon.Sort(runner.NewInput(input), rayon)), nil
		},
	}
}

func (m matchup[E]) row(about string, shapes []sortinput.Shape[E], shape string, n int) contest.Row {
	return contest.Row{
		Name: m.name + ", " + about, Runs: 2, Targets: []contest.Target{contest.Beside(namesake)},
		Prepare: func() ([]contest.Contestant, error) { return m.contestants(makeShape(shapes, shape, n, 1), n), nil },
	}
}

func (m matchup[E]) shortRow(shapes []sortinput.Shape[E], shape string, n int) contest.Row {
	return contest.Row{
		Name: fmt.Sprintf("%s, %d %s", m.name, n, shape), Runs: 9,
		Targets: []contest.Target{contest.Within(1.1, namesake, 100*time.Nanosecond)},
		Prepare: func() ([]contest.Contestant, error) {
			var input []E
			for seed := range uint64(50_000 / n) {
				input = append(input, makeShape(shapes, shape, n, seed)...)
			}
			return m.contestants(input, n), nil
		},
	}
}

func (m matchup[E]) callersRow(about string, shape sortinput.Shape[E]) contest.Row {
	const callers, n = 100, 20_000
	return contest.Row{
		Name: fmt.Sprintf("%s, %d %s, %d callers at once", m.name, n, about, callers), Runs: 3,
		Targets: []contest.Target{contest.Share(0.9, namesake)},
		Prepare: func() ([]contest.Contestant, error) {
			job := m.job(shape.Make(callers*n, 1), n)
			return []contest.Contestant{job.enterAtOnce(contest.Magpie, m.magpie), job.enterAtOnce(namesake, m.serial)}, nil
		},
	}
}

// enterAtOnce is enter with a goroutine for each batch.
func (j *sortJob[E]) enterAtOnce(name string, sort func([]E)) contest.Contestant {
	var calls sync.WaitGroup
	c := j.enter(name, func(xs []E) { calls.Go(func() { sort(xs) }) })
	start := c.Run
	c.Run = func() { start(); calls.Wait() }
	return c
}
