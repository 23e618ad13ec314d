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

// enterAtOnce is enter with a goroutine for each batch.
func (j *sortJob[E]) enterAtOnce(name string, sort func([]E)) contest.Contestant {
	var calls sync.WaitGroup
	c := j.enter(name, func(xs []E) { calls.Go(func() { sort(xs) }) })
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

func (m matchup[E]) job(input []E, batch int) *sortJob[E] {
	seed := maphash.MakeSeed()
	return &sortJob[E]{input, slices.Clone(input), batch, m.order, func(x E) uint64 { return maphash.Comparable(seed, x) }}
}

func (m matchup[E]) contestants(input []E, batch int) []contest.Contestant {
	job := m.job(input, batch)
	return []contest.Contestant{job.enter(contest.Magpie, m.magpie), job.enter(namesake, m.serial)}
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

func (m matchup[E]) callersRow(about string, shape sortinput.Shape[E], n int) contest.Row {
	const callers = 100
	return contest.Row{
		Name: fmt.Sprintf("%s, %d %s, %d callers at once", m.name, n, about, callers), Runs: 3,
		Targets: []contest.Target{contest.Share(0.9, namesake)},
		Prepare: func() ([]contest.Contestant, error) {
			job := m.job(shape.Make(callers*n, 1), n)
			return []contest.Contestant{job.enterAtOnce(contest.Magpie, m.magpie), job.enterAtOnce(namesake, m.serial)}, nil
		},
	}
}
