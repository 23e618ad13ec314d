package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/measure"
	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/internal/bench/peers/runner"
	"github.com/magpie/magpie/internal/bench/workload"
)

const (
	// jobAllowance is what starting and ending a job may add to the serial time.
	jobAllowance = 3 * time.Microsecond
	// batchLength is about how long the serial form of a row works in one timed run.
	batchLength = 10 * time.Millisecond
)

func init() {
	register(contest.Suite{
		Name:  "reach",
		Title: "Small and awkward work",
		Note: "Each recursion is a job of its own, with no cutoff. A loop is sized to take the named time serially on this machine, " +
			"and loops run back to back; OpenMP does the same arithmetic with its default schedule. A set-up is work that the body " +
			"does once for each range. In the row with gaps, one job alternates a loop with serial work, and a time is that of one loop and one gap.",
		Rows: slices.Concat(smallRecursionRows(), backToBackRows(), setUpRows(), []contest.Row{
			{Name: "200µs loops with 1ms gaps, in one job", CPU: true, Targets: []contest.Target{contest.Beside("serial")}, Prepare: gapField},
			{Name: "spine of 20,000 joins, 25µs leaves", Runs: 3, Targets: []contest.Target{contest.Faster(1.8, "serial")}, Prepare: spineField},
		}),
	})
}

func repeatsOf(one time.Duration) int { return int(max(1, batchLength/max(one, time.Microsecond))) }

func smallRecursionRows() (rows []contest.Row) {
	for _, shape := range []struct {
		name  string
		work  func(size int) workload.Instance
		sizes []int // from about 1 µs to about 100 µs
	}{
		{"fib(%d)", workload.Fib, []int{13, 16, 18, 20, 22}},
		{"tree of %d", workload.Tree, []int{600, 5000, 50_000}},
		{"nqueens %d", workload.NQueens, []int{7, 8, 9, 10}},
	} {
		for _, size := range shape.sizes {
			rows = append(rows, contest.Row{
				Name: fmt.Sprintf(shape.name, size), Targets: []contest.Target{contest.Within(1.25, "serial", jobAllowance)},
				Prepare: func() ([]contest.Contestant, error) {
					work := shape.work(size)
					repeats := repeatsOf(fastestOf(func() { work.Serial() }))
					return []contest.Contestant{
						repeating(contest.Magpie, work, repeats, func() (int64, error) { return work.Invoke(context.Background()) }),
						repeating("serial", work, repeats, func() (int64, error) { return work.Serial(), nil }),
					}, nil
				},
			})
		}
	}
	return rows
}

func backToBackRows() (rows []contest.Row) {
	for _, call := range []struct {
		name  string
		field func(l *evenLoop, repeats int) []contest.Contestant
	}{{"For", (*evenLoop).forField}, {"Fold", (*evenLoop).foldField}} {
		for _, size := range []struct {
			length  time.Duration
			speedUp float64
		}{{10 * time.Microsecond, 1.1}, {20 * time.Microsecond, 1.4}, {50 * time.Microsecond, 1.7}} {
			rows = append(rows, contest.Row{
				Name:    fmt.Sprintf("%s of %v", call.name, size.length),
				Targets: []contest.Target{contest.Faster(size.speedUp, "serial"), contest.Beside(runner.OpenMP.Name)},
				Prepare: func() ([]contest.Contestant, error) {
					l, repeats := newEvenLoop(size.length, 0), repeatsOf(size.length)
					openMP := runner.OpenMP.Contestant(fmt.Sprintf("%s %d %d %d", strings.ToLower(call.name), len(l.out), roundsPerItem, repeats), l.want())
					openMP.Ops = repeats
					return append(call.field(l, repeats), openMP), nil
				},
			})
		}
	}
	return rows
}

// setUpRows bounds what set-ups may waste in any loop, and asks a long one for nearly the best speed.
func setUpRows() (rows []contest.Row) {
	const longLoop, perWorker = 500, "a range a worker"
	for _, setUp := range []time.Duration{time.Microsecond, 10 * time.Microsecond, 100 * time.Microsecond} {
		for _, setUps := range []time.Duration{1, 20, longLoop} {
			length := setUps * setUp
			targets := []contest.Target{contest.Within(1.25, "serial", 10*setUp+jobAllowance)}
			if setUps >= longLoop {
				targets = append(targets, contest.Share(0.85, perWorker))
			}
			rows = append(rows, contest.Row{
				Name: fmt.Sprintf("For of %v, %v set-up", length, setUp), Targets: targets,
				Prepare: func() ([]contest.Contestant, error) {
					l, repeats := newEvenLoop(length, setUp), repeatsOf(length+5*setUp)
					return append(l.forField(repeats), l.refilling(perWorker, repeats, rangePerWorker)), nil
				},
			})
		}
	}
	return rows
}

// gapField shows what idle helpers burn while their job does serial work between loops.
func gapField() ([]contest.Contestant, error) {
	const gaps = 30
	l, gap := newEvenLoop(200*time.Microsecond, 0), roundsIn(time.Millisecond)
	alternate := func(loop func()) error {
		for range gaps {
			loop()
			_ = spin(gap)
		}
		return nil
	}
	magpie := l.filling(contest.Magpie, gaps, func() error {
		return forkjoin.Run(context.Background(), func(w *forkjoin.Worker) error {
			return alternate(func() { forkjoin.Range(w, len(l.out), func(_ *forkjoin.Worker, lo, hi int) { l.fill(lo, hi) }) })
		})
	})
	serial := l.filling("serial", gaps, func() error { return alternate(func() { l.fill(0, len(l.out)) }) })

	// The figure is a difference of two CPU times, so it takes a pass of its own.
	both := []contest.Contestant{magpie, serial}
	pass := contest.Row{CPU: true, Runs: 11, Prepare: func() ([]contest.Contestant, error) { return both, nil }}
	result, _, err := pass.Measure(context.Background(), measure.Plan{}, func(string) bool { return false })
	if err != nil {
		return nil, err
	}
	if ours, plain := result[0].CPUNanos, result[1].CPUNanos; plain > 0 {
		magpie.Figures = func() []contest.Figure {
			return []contest.Figure{{Name: "µs of extra CPU a gap", Value: (ours - plain) / 1000, AtMost: new(100.0)}}
		}
	}
	return []contest.Contestant{magpie, serial}, nil
}

// spineField forks all the way down before any leaf runs, so the forks look cheap until it is too late to publish them.
func spineField() ([]contest.Contestant, error) {
	const depth, leaf = 20_000, -1
	rounds := roundsIn(25 * time.Microsecond)
	var walk func(w *forkjoin.Worker, n int) int64
	walk = func(w *forkjoin.Worker, n int) int64 {
		switch n {
		case leaf:
			return spin(rounds)
		case 0:
			return 0
		}
		rest, one := forkjoin.Join(w, walk, n-1, leaf)
		return rest + one
	}
	return besidePeers(workload.Instance{
		Want:     depth * spin(rounds),
		Parallel: func(w *forkjoin.Worker) int64 { return walk(w, depth) },
		Serial: func() (sum int64) {
			for range depth {
				sum += spin(rounds)
			}
			return sum
		},
	}, ""), nil
}
