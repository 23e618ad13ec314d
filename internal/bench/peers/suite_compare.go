package main

import (
	"cmp"
	"errors"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/internal/bench/peers/runner"
	"github.com/magpie/magpie/internal/bench/sortinput"
)

const (
	manyStrings = 2_000_000
	manyPairs   = 5_000_000
	fewerPairs  = 1_000_000
	manyRecords = 500_000
	crowdedSort = 20_000 // the length that each of many callers sorts
)

func init() {
	var rows []contest.Row
	for _, shape := range sortinput.Strings() {
		if shape.Name != "dominant95" && shape.Name != "dominant99.9" && shape.Name != "three-values" { // each is like another
			rows = append(rows, stringsRow(shape.Name, func() ([]string, error) { return shape.Make(manyStrings, 1), nil }))
		}
	}
	register(contest.Suite{
		Name:  "strings",
		Title: "Sorting strings",
		Note: "`Sort` takes 2 million strings, or all the lines of Go's source, beside `slices.Sort`, ips4o and Rayon's " +
			"`par_sort_unstable`. On every side the strings are slices of one buffer.",
		Rows: append(rows, stringsRow("Go source lines", sortinput.GoSource)),
		Means: []contest.Mean{
			{Group: "shapes", Target: contest.Faster(2.6, "Rayon"), Headline: true},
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
			"otherwise. Magpie finds such a field and predicts the comparator from it; a computed key and a pointer show the sort without that help.",
		Rows: []contest.Row{
			pairsRow(unstable, "uniform", runner.UnstableBy, 1.2),
			firstCallRow(unstable),
			pairsRow(stable, "uniform", runner.StableBy, 2),
			pairsRow(stable, "organ-pipe", runner.StableBy, 2),
			pairsRow(stable, "few-runs", runner.StableBy, 2),
			stable.row("a million pairs, 16 distinct keys", pairs, "distinct16", fewerPairs),
			stable.row("a million pairs, almost sorted", pairs, "almost-sorted", fewerPairs),
			computed.row("a million pairs, by a computed key", pairs, "uniform", fewerPairs),
			sortStableFunc(compareComputedKeys).row("a million pairs, by a computed key", pairs, "uniform", fewerPairs),
			sortFunc(sortinput.CompareRecords).row("500,000 records", records, "uniform", manyRecords),
			sortFunc(sortinput.CompareRecordsCostly).row("500,000 records, by name in any case", records, "uniform", manyRecords),
			sortFunc(compareKeyThenName).row("500,000 records, by one of 16 keys and then by name", records, "distinct16", manyRecords),
			sortFunc(strings.Compare).row("500,000 words, by strings.Compare", sortinput.Strings(), "words", manyRecords),
			pointersRow(),
			compoundKeyRow(),
			flatRow(),
		},
	})

	rows = nil
	for _, n := range []int{10, 1000, 10_000} {
		rows = append(rows,
			sortStrings.shortRow(sortinput.Strings(), "words", n), sortStrings.shortRow(sortinput.Strings(), "urls", n),
			unstable.shortRow(pairs, "uniform", n), unstable.shortRow(pairs, "sorted", n), stable.shortRow(pairs, "uniform", n))
	}
	rows = slices.Concat(rows, sortStrings.fewValuesRows(sortinput.Strings()), unstable.fewValuesRows(pairs))
	register(contest.Suite{
		Name:  "shortsorts",
		Title: "Short and concurrent sorts of strings and pairs",
		Note:  "Each call has an input of its own, and stands beside its namesake in `slices`.",
		Rows: append(rows,
			sortStrings.callersRow("words", sortinput.Strings()[0], crowdedSort),
			unstable.callersRow("pairs", pairs[0], crowdedSort),
			stable.callersRow("pairs", pairs[0], crowdedSort),
			computed.callersRow("pairs by a computed key", pairs[0], crowdedSort)),
	})
}

func compareKeyThenName(a, b sortinput.Record) int {
	return cmp.Or(cmp.Compare(a.Key, b.Key), strings.Compare(a.Name, b.Name))
}

func pointersRow() contest.Row {
	m := sortFunc(func(a, b *sortinput.Record) int { return cmp.Compare(a.Key, b.Key) })
	return contest.Row{
		Name: m.name + ", 500,000 pointers to records", Runs: 2, Targets: []contest.Target{contest.Beside(namesake)},
		Prepare: func() ([]contest.Contestant, error) {
			var input []*sortinput.Record
			for _, record := range makeShape(sortinput.Records(), "uniform", manyRecords, 1) {
				input = append(input, &record)
			}
			return m.contestants(input, manyRecords), nil
		},
	}
}

// compareComputedKeys orders pairs in a way that follows no field.
func compareComputedKeys(a, b sortinput.Pair) int {
	return cmp.Compare(bits.ReverseBytes64(a.Key), bits.ReverseBytes64(b.Key))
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
		stableOrder(compare),
	}
}

// stableOrder breaks ties by Value, which is a pair's place in the input.
func stableOrder(compare func(a, b sortinput.Pair) int) func(a, b sortinput.Pair) int {
	return func(a, b sortinput.Pair) int { return cmp.Or(compare(a, b), cmp.Compare(a.Value, b.Value)) }
}

func stringsRow(name string, load func() ([]string, error)) contest.Row {
	group := "shapes"
	if slices.Contains(shapesOfEveryKind, name) {
		group = ""
	}
	return contest.Row{
		Name: "Sort, " + name, Group: group, Runs: 2,
		Targets: []contest.Target{contest.Beside("Rayon"), contest.Faster(1.5, "ips4o"), contest.Beside(namesake)},
		Prepare: func() ([]contest.Contestant, error) {
			input, err := load()
			if err != nil {
				return nil, err
			}
			text := strings.Join(input, "")
			for i, s := range input {
				input[i], text = text[:len(s)], text[len(s):]
			}
			in := runner.NewInput(input)
			return append(sortStrings.contestants(input, len(input)), runner.Rayon.Sort(in, runner.Unstable), runner.IPS4o.Sort(in, runner.Unstable)), nil
		},
	}
}

func pairsRow(m matchup[sortinput.Pair], shape string, rayon runner.Method, lead float64) contest.Row {
	row := contest.Row{
		Name: m.name + ", 5 million pairs", Headline: rayon == runner.UnstableBy, Runs: 2,
		Targets: []contest.Target{contest.Faster(4, namesake), contest.Faster(lead, "Rayon")},
		Prepare: func() ([]contest.Contestant, error) {
			input := makeShape(sortinput.Pairs(), shape, manyPairs, 1)
			return append(m.contestants(input, manyPairs), runner.Rayon.Sort(runner.NewInput(input), rayon)), nil
		},
	}
	if shape != "uniform" {
		row.Name, row.Targets[0] = row.Name+", "+shape, contest.Beside(namesake)
	}
	return row
}

func compoundKeyRow() contest.Row {
	m := sortFunc(sortinput.CompareVisits)
	m.magpie = func(xs []*sortinput.Visit) {
		forkjoin.SortByKeys(xs, func(k *forkjoin.Key, v *sortinput.Visit) { k.String(v.Site).String(v.Page).Desc().Time(v.At) })
	}
	return contest.Row{
		Name: "SortByKeys, a million pointers, by two strings and a time", Runs: 2, Targets: []contest.Target{contest.Faster(5, namesake)},
		Prepare: func() ([]contest.Contestant, error) {
			return m.contestants(sortinput.Visits().Make(1_000_000, 1), 1_000_000), nil
		},
	}
}

// flatRow times an element of two inputs that both take a fixed number of passes.
func flatRow() contest.Row {
	const shorter = "2²⁶ bytes"
	enter := func(name string, n int) contest.Contestant {
		xs := make([]byte, n)
		return contest.Contestant{
			Name: name, Ops: n,
			Setup: func() { _, _ = rand.NewChaCha8([32]byte{}).Read(xs) },
			Run:   func() { forkjoin.SortFunc(xs, func(a, b byte) int { return int(a) - int(b) }) },
			Check: func() error {
				if !slices.IsSorted(xs) {
					return errors.New("the result is out of order")
				}
				return nil
			},
		}
	}
	return contest.Row{
		Name: "SortFunc, an element of 2³⁰ random bytes", Runs: 1, Targets: []contest.Target{contest.Within(1.2, shorter, 0)},
		Prepare: func() ([]contest.Contestant, error) {
			return []contest.Contestant{enter(contest.Magpie, 1<<30), enter(shorter, 1<<26)}, nil
		},
	}
}
