package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/internal/bench/peers/runner"
	"github.com/magpie/magpie/internal/bench/sortinput"
)

// firstCallVariable makes this program time one call of the sort that it names, and exit.
const firstCallVariable = "MAGPIE_PEERS_FIRST_SORT"

func init() {
	for _, m := range []matchup[sortinput.Pair]{sortFunc(sortinput.ComparePairs), sortByKey} {
		if os.Getenv(firstCallVariable) != m.name {
			continue
		}
		xs := firstCallInput()
		start := time.Now()
		m.magpie(xs)
		fmt.Println(time.Since(start).Nanoseconds(), slices.IsSortedFunc(xs, m.order))
		os.Exit(0)
	}
}

// firstCallInput leaves no garbage, whose pages a sort could reuse.
func firstCallInput() []sortinput.Pair {
	r, xs := rand.New(rand.NewPCG(1, 1)), make([]sortinput.Pair, manyPairs)
	for i := range xs {
		xs[i] = sortinput.Pair{Key: r.Uint64(), Value: uint64(i)}
	}
	return xs
}

// firstCallRow starts a process for each run, so the sort pays for every page that
// it allocates. Rayon stays warm.
func firstCallRow(m matchup[sortinput.Pair]) contest.Row {
	timeInNewProcess := func() (took time.Duration, err error) {
		self, err := os.Executable()
		if err != nil {
			return 0, err
		}
		child := exec.Command(self)
		child.Env = append(os.Environ(), firstCallVariable+"="+m.name)
		output, err := child.Output()
		if err != nil {
			return 0, err
		}
		var sorted bool
		if _, err := fmt.Sscan(string(output), &took, &sorted); err != nil || !sorted {
			return 0, fmt.Errorf("the new process answered %q, and not a time and true", output)
		}
		return took, nil
	}
	return contest.Row{
		Name: m.name + ", 5 million pairs, first call in a process", Runs: 3, Targets: []contest.Target{contest.Faster(1.2, "Rayon")},
		Prepare: func() ([]contest.Contestant, error) {
			return []contest.Contestant{
				{Name: contest.Magpie, Timed: timeInNewProcess},
				runner.Rayon.Sort(runner.NewInput(firstCallInput()), runner.UnstableBy),
			}, nil
		},
	}
}
