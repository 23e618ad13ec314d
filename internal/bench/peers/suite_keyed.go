package main

import (
	"hash/crc32"
	"math/rand/v2"
	"strings"
	"sync"
	"unicode"

	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/internal/bench/peers/runner"
	"github.com/magpie/magpie/internal/bench/sortinput"
)

const (
	manyRows  = 10_000_000
	manyWords = 2_000_000
)

func init() {
	var rows []contest.Row
	for _, keys := range []struct {
		name  string
		count uint64
		lead  float64
	}{{"10 keys", 10, 3}, {"10⁴ keys", 10_000, 3}, {"keys from 10⁷", manyRows, 10}} {
		for _, call := range keyedCalls {
			rows = append(rows, integerKeysRow(call, keys.name, keys.count, keys.lead))
		}
	}
	for _, call := range keyedCalls {
		rows = append(rows, wordsRow(call, "words of Go's source", sourceWords), wordsRow(call, "random words", randomWords))
	}
	register(contest.Suite{
		Name: "keyed", Title: "Grouping by key",
		Note: "There are 10⁷ rows of an integer key and a value, or 2 million of a word and a value. `serial` fills a Go map and calls no function. " +
			"Rayon folds into a `HashMap` or `HashSet` for each task, and merges the smaller into the larger. Only Magpie gives the keys in order of first appearance. " +
			"`Match` joins the rows to a table with one row for each key. The last rows time `Reduce` beside itself on as many random keys.",
		Rows: append(rows,
			keyPatternRow("one key in 90% of rows", func(r *rand.Rand, _ int) uint64 { return r.Uint64N(manyRows) * uint64(r.IntN(10)/9) }, manyRows),
			keyPatternRow("10⁴ keys in the high bits", func(r *rand.Rand, _ int) uint64 { return r.Uint64N(10_000) << 50 }, 10_000),
			keyPatternRow("10⁴ sorted keys", func(_ *rand.Rand, i int) uint64 { return uint64(i / 1000) }, 10_000),
			keyPatternRow("sorted keys from 10⁷", func(_ *rand.Rand, i int) uint64 { return uint64(i) * 632 / 1000 }, manyRows),
		),
	})
}

func integerRows(n int, key func(r *rand.Rand, i int) uint64) keyedInput[uint64] {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	rows := make([]keyedRow[uint64], n)
	for i := range rows {
		rows[i] = keyedRow[uint64]{key(r, i), r.Uint64N(1000)}
	}
	return keyedInput[uint64]{rows, itself, func(r keyedRow[uint64]) uint64 { return r.key }, func(r keyedRow[uint64]) uint64 { return r.value }}
}

func randomKeys(n int, keys uint64) keyedInput[uint64] {
	return integerRows(n, func(r *rand.Rand, _ int) uint64 { return r.Uint64N(keys) })
}

func isTally(call string) bool { return call != "Group" && call != "Match" }

func leadOverMap(call string, ofTallies float64) contest.Target {
	if isTally(call) {
		return contest.Faster(ofTallies, "serial")
	}
	return contest.Faster(2, "serial")
}

func integerKeysRow(call, name string, keys uint64, lead float64) contest.Row {
	row := contest.Row{Name: call + ", " + name, Targets: []contest.Target{leadOverMap(call, lead)}}
	withRayon := isTally(call) && keys < manyRows
	if withRayon {
		row.Targets = append(row.Targets, contest.Faster(2, runner.Rayon.Name))
	}
	if keys == manyRows {
		row.Runs = 2 // the serial map takes seconds
	}
	row.Prepare = func() ([]contest.Contestant, error) {
		in := randomKeys(manyRows, keys)
		field, want := in.duel(call).contestants(1)
		if withRayon {
			field = append(field, runner.OverRows(runner.NewInput(in.rows), call, want))
		}
		return field, nil
	}
	return row
}

func keyPatternRow(name string, key func(r *rand.Rand, i int) uint64, randomFrom uint64) contest.Row {
	const peer = "random keys"
	return contest.Row{Name: "Reduce, " + name, Targets: []contest.Target{contest.Within(1.1, peer, 0)}, Prepare: func() ([]contest.Contestant, error) {
		patterned, _ := integerRows(manyRows, key).reduce().contestants(1)
		random, _ := randomKeys(manyRows, randomFrom).reduce().contestants(1)
		random[0].Name = peer
		return []contest.Contestant{patterned[0], random[0]}, nil
	}}
}

// sourceWords returns the first runs of letters in Go's source.
var sourceWords = sync.OnceValues(func() ([]string, error) {
	lines, err := sortinput.GoSource()
	var words []string
	for i := 0; i < len(lines) && len(words) < manyWords; i++ {
		words = append(words, strings.FieldsFunc(lines[i], func(r rune) bool { return !unicode.IsLetter(r) })...)
	}
	return words[:min(len(words), manyWords)], err
})

func randomWords() ([]string, error) {
	shape, _ := sortinput.Find(sortinput.Strings(), "words")
	return shape.Make(manyWords, 1), nil
}

func wordsRow(call, name string, words func() ([]string, error)) contest.Row {
	return contest.Row{Name: call + ", " + name, Targets: []contest.Target{leadOverMap(call, 4)}, Prepare: func() ([]contest.Contestant, error) {
		all, err := words()
		rows := make([]keyedRow[string], len(all))
		for i, word := range all {
			rows[i] = keyedRow[string]{word, uint64(i)}
		}
		field, _ := keyedInput[string]{
			rows, func(word string) uint64 { return uint64(crc32.ChecksumIEEE([]byte(word))) },
			func(r keyedRow[string]) string { return r.key }, func(r keyedRow[string]) uint64 { return r.value },
		}.duel(call).contestants(1)
		return field, err
	}}
}
