package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/measure"
	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/internal/bench/peers/search"
	"github.com/magpie/magpie/internal/bench/workload"
)

const (
	oneCutoff      = "one cutoff"
	bestCutoff     = "best cutoff"
	problemsInARow = 16
)

// A searchKind is a problem at several sizes, smallest first.
type searchKind struct {
	group, unit   string
	problem       func(size int, seed uint64) search.Problem
	sizes         []int
	deepestCutoff int
	besideBest    float64 // the least speed, as a mean and as a multiple of the best cutoff's
}

func init() {
	suite := contest.Suite{
		Name: "search", Title: "Branch and bound",
		Note: fmt.Sprintf("A time is the mean over %d random problems. Magpie forks at every node: with `Each` in a tour, and with `Both` in a knapsack, ", problemsInARow) +
			"whose nodes take only about 5 ns. The peers start a goroutine for each branch down to a cutoff depth. `one cutoff` is the depth that is " +
			"fastest on the largest whole search, as a program would be tuned; `best cutoff` is tuned anew on each row's own inputs. " +
			"An early stop comes on reaching the optimum, so its time depends on the luck of the order.",
	}
	for _, kind := range []searchKind{
		{"the tours", "cities", search.Tour, []int{8, 11, 14}, 5, 1.05},
		{"the knapsacks", "items", search.Knapsack, []int{20, 32, 46}, 16, 0.9},
	} {
		suite.Rows = append(suite.Rows, kind.rows()...)
		suite.Means = append(suite.Means,
			contest.Mean{Group: kind.group, Target: contest.Faster(1, oneCutoff)},
			contest.Mean{Group: kind.group, Target: contest.Faster(kind.besideBest, bestCutoff)})
	}
	register(suite)
}

func (k searchKind) rows() (rows []contest.Row) {
	tuned := sync.OnceValues(func() (int, error) {
		return k.problems(k.sizes[len(k.sizes)-1], false).fastestCutoff(k.deepestCutoff)
	})
	for _, ending := range []string{"whole search", "early stop"} {
		for _, size := range k.sizes {
			rows = append(rows, contest.Row{
				Name: fmt.Sprintf("%d %s, %s", size, k.unit, ending), Group: k.group,
				Targets: []contest.Target{contest.Beside(oneCutoff), contest.Beside(bestCutoff)},
				Prepare: func() ([]contest.Contestant, error) {
					set := k.problems(size, ending == "early stop")
					one, oneErr := tuned()
					best, bestErr := set.fastestCutoff(k.deepestCutoff)
					return []contest.Contestant{
						set.onMagpie(), set.onGoroutines(oneCutoff, one), set.onGoroutines(bestCutoff, best),
						set.solving("serial", func(p search.Problem) error { p.Serially(); return nil }),
					}, errors.Join(oneErr, bestErr)
				},
			})
		}
	}
	return rows
}

type problemSet struct {
	problems  []search.Problem
	optima    int64 // summed
	stopEarly bool
}

func (k searchKind) problems(size int, stopEarly bool) problemSet {
	set := problemSet{stopEarly: stopEarly}
	for seed := range uint64(problemsInARow) {
		p := k.problem(size, seed)
		set.problems, set.optima = append(set.problems, p), set.optima+p.Optimum
	}
	return set
}

func (s problemSet) solving(name string, solve func(search.Problem) error) contest.Contestant {
	c := answering(name, workload.Instance{Want: s.optima}, func() (total int64, err error) {
		for _, p := range s.problems {
			enough := int64(math.MaxInt64)
			if s.stopEarly {
				enough = p.Optimum
			}
			p.Record.Reset(enough)
			err = errors.Join(err, solve(p))
			total += p.Record.Best()
		}
		return total, err
	})
	c.Ops = len(s.problems)
	return c
}

func (s problemSet) onMagpie() contest.Contestant {
	return s.solving(contest.Magpie, func(p search.Problem) error {
		return forkjoin.Run(context.Background(), func(w *forkjoin.Worker) error { p.OnMagpie(w); return nil })
	})
}

func (s problemSet) onGoroutines(name string, cutoff int) contest.Contestant {
	return s.solving(name, func(p search.Problem) error { p.OnGoroutines(cutoff); return nil })
}

// fastestCutoff returns the depth with the least median time.
func (s problemSet) fastestCutoff(deepest int) (int, error) {
	var trials []measure.Trial
	for cutoff := 1; cutoff <= deepest; cutoff++ {
		trials = append(trials, s.onGoroutines("", cutoff).Once)
	}
	times, err := measure.Interleave(context.Background(), measure.Plan{MinRuns: 3, MaxRuns: 15, Budget: 100 * time.Millisecond}, trials)
	if err != nil {
		return 0, err
	}
	var medians []float64
	for _, runs := range times {
		medians = append(medians, measure.Summarize(runs, 1).Nanos)
	}
	return 1 + slices.Index(medians, slices.Min(medians)), nil
}
