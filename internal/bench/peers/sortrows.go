package main

import (
	"errors"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/internal/bench/sortinput"
)

const namesake = "slices"

// shapesOfEveryKind have rows of their own, and count towards no mean.
var shapesOfEveryKind = []string{"dominant95", "dominant99", "dominant99.9", "two-values", "three-values", "few-runs"}

func makeShape[E any](shapes []sortinput.Shape[E], name string, n int, seed uint64) []E {
	shape, ok := sortinput.Find(shapes, name)
	if !ok {
		panic("no input shape is named " + name)
	}
	return shape.Make(n, seed)
}

// A batchedInput is an input that is cut into batches, each sorted by one call.
type batchedInput[E any] struct {
	input, work []E
	batch       int
	compare     func(a, b E) int
	digest      func(E) uint64
}

// checksum does not depend on the order of xs. With a check of the order it
// stands in for slices.Sort's answer, which takes longer than all the timed runs.
func (b *batchedInput[E]) checksum(xs []E) (sum uint64) {
	for _, x := range xs {
		hi, lo := bits.Mul64(b.digest(x), 0x9e3779b97f4a7c15)
		sum += hi ^ lo
	}
	return sum
}

func (b *batchedInput[E]) enter(name string, sort func([]E)) contest.Contestant {
	want := b.checksum(b.input)
	return contest.Contestant{
		Name:  name,
		Ops:   len(b.input) / b.batch,
		Setup: func() { copy(b.work, b.input) },
		Run: func() {
			for xs := range slices.Chunk(b.work, b.batch) {
				sort(xs)
			}
		},
		Check: func() error {
			for xs := range slices.Chunk(b.work, b.batch) {
				if !slices.IsSortedFunc(xs, b.compare) {
					return errors.New("the result is out of order")
				}
			}
			if b.checksum(b.work) != want {
				return errors.New("the result does not hold the input's items")
			}
			return nil
		},
	}
}

// enterAtOnce is enter with a goroutine for each batch.
func (b *batchedInput[E]) enterAtOnce(name string, sort func([]E)) contest.Contestant {
	var calls sync.WaitGroup
	c := b.enter(name, func(xs []E) { calls.Go(func() { sort(xs) }) })
	start := c.Run
	c.Run = func() { start(); calls.Wait() }
	return c
}

// A matchup is one of Magpie's sorts and its namesake in package slices.
type matchup[E comparable] struct {
	name           string
	magpie, serial func([]E)
	order          func(a, b E) int // of the result
}

func (m matchup[E]) batched(input []E, batch int) *batchedInput[E] {
	seed := maphash.MakeSeed()
	return &batchedInput[E]{input, slices.Clone(input), batch, m.order, func(x E) uint64 { return maphash.Comparable(seed, x) }}
}

func (m matchup[E]) contestants(input []E, batch int) []contest.Contestant {
	batches := m.batched(input, batch)
	return []contest.Contestant{batches.enter(contest.Magpie, m.magpie), batches.enter(namesake, m.serial)}
}

func (m matchup[E]) row(about string, shapes []sortinput.Shape[E], shape string, n int) contest.Row {
	return contest.Row{
		Name: m.name + ", " + about, Runs: 2, Targets: []contest.Target{contest.Beside(namesake)},
		Prepare: func() ([]contest.Contestant, error) { return m.contestants(makeShape(shapes, shape, n, 1), n), nil },
	}
}

// shortRow sorts inputs that all differ, so no branch predictor learns them.
func (m matchup[E]) shortRow(shapes []sortinput.Shape[E], shape string, n int) contest.Row {
	return contest.Row{
		Name: fmt.Sprintf("%s, %d %s", m.name, n, shape), Runs: 9,
		Targets: []contest.Target{contest.Within(1.1, namesake, 100*time.Nanosecond)},
		Prepare: func() ([]contest.Contestant, error) {
			var input []E
			for seed := range uint64(max(1, 50_000/n)) {
				input = append(input, makeShape(shapes, shape, n, seed)...)
			}
			return m.contestants(input, n), nil
		},
	}
}

// fewValuesRows are for the inputs on which package slices is at its best.
func (m matchup[E]) fewValuesRows(shapes []sortinput.Shape[E]) (rows []contest.Row) {
	for _, n := range []int{1000, 100_000} {
		for _, shape := range []string{"dominant95", "dominant99.9", "two-values"} {
			rows = append(rows, m.shortRow(shapes, shape, n))
		}
	}
	return rows
}

func (m matchup[E]) callersRow(about string, shape sortinput.Shape[E], n int) contest.Row {
	const callers = 100
	return contest.Row{
		Name: fmt.Sprintf("%s, %d %s, %d callers at once", m.name, n, about, callers), Runs: 3,
		Targets: []contest.Target{contest.Share(0.9, namesake)},
		Prepare: func() ([]contest.Contestant, error) {
			batches := m.batched(shape.Make(callers*n, 1), n)
			return []contest.Contestant{batches.enterAtOnce(contest.Magpie, m.magpie), batches.enterAtOnce(namesake, m.serial)}, nil
		},
	}
}
