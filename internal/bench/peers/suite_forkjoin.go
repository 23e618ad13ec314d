package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/internal/bench/peers/runner"
	"github.com/magpie/magpie/internal/bench/rival"
	"github.com/magpie/magpie/internal/bench/workload"
	"github.com/magpie/magpie/runtime/compute"
)

func init() {
	const recursions = "fib, tree of 10⁷, nqueens and skynet"
	aheadOfAll := []contest.Target{contest.Faster(1, "Rayon"), contest.Faster(1, "oneTBB"), contest.Faster(1, "Java")}
	utsTargets := func(share float64) []contest.Target {
		return append([]contest.Target{contest.Share(share, contest.Ceiling)}, aheadOfAll...)
	}
	register(contest.Suite{
		Name:  "forkjoin",
		Title: "Fork and join",
		Note: "Every runtime runs the same recursion with no cutoff: Rayon through `join`, oneTBB through " +
			"`parallel_invoke` with one shared context, Java through `fork` and `tryUnfork`. `serial` is plain Go with no forks.",
		Means: []contest.Mean{{Group: recursions, Target: contest.Faster(2, "Rayon"), Headline: true}},
		Rows: []contest.Row{
			{
				Name: "fib(35), Join", Group: recursions, Headline: true,
				Targets: []contest.Target{contest.Faster(3.2, "Rayon"), contest.Faster(10, "oneTBB"), contest.Faster(4, "Java")},
				Prepare: func() ([]contest.Contestant, error) { return fibContestants(workload.Fib(35), runner.Runtimes...), nil },
			},
			{
				Name: "fib(35), JoinTasks", Targets: []contest.Target{contest.Faster(2, "Rayon")},
				Prepare: func() ([]contest.Contestant, error) { return fibContestants(workload.FibTasks(35), runner.Rayon), nil },
			},
			{Name: "tree of 1,000, many sums in one job", Targets: aheadOfAll, Prepare: func() ([]contest.Contestant, error) {
				return smallTreeContestants("tree", true, runner.Runtimes...), nil
			}},
			{Name: "tree of 1,000, a job for each sum", Targets: aheadOfAll[:1], Prepare: func() ([]contest.Contestant, error) {
				return smallTreeContestants("tree-outside", false, runner.Rayon), nil
			}},
			{Name: "tree of 10⁷", Group: recursions, Targets: aheadOfAll, Prepare: func() ([]contest.Contestant, error) {
				return besidePeers(workload.Tree(1e7), "tree 10000000 1", runner.Runtimes...), nil
			}},
			{Name: "nqueens 13", Group: recursions, Targets: aheadOfAll, Prepare: func() ([]contest.Contestant, error) {
				return besidePeers(workload.NQueens(13), "nqueens 13", runner.Runtimes...), nil
			}},
			{Name: "skynet 10⁸", Group: recursions, Targets: aheadOfAll, Prepare: func() ([]contest.Contestant, error) {
				return besidePeers(workload.Skynet(8), "skynet 100000000", runner.Runtimes...), nil
			}},
			{Name: "UTS T1", Runs: 5, Targets: utsTargets(0.97), Prepare: func() ([]contest.Contestant, error) {
				return besideCeiling(workload.T1().Instance(), "uts T1", runner.Runtimes...), nil
			}},
			{Name: "UTS T3", Runs: 5, Headline: true, Targets: utsTargets(0.92), Prepare: func() ([]contest.Contestant, error) {
				return besideCeiling(workload.T3().Instance(), "uts T3", runner.Runtimes...), nil
			}},
			{Name: "UTS T3, 1 worker", Targets: []contest.Target{contest.Beside("Rayon")}, Prepare: oneWorkerContestants},
			{Name: "matmul 512", Targets: []contest.Target{contest.Beside(contest.Ceiling)}, Prepare: func() ([]contest.Contestant, error) {
				return besideCeiling(workload.Matmul(512), ""), nil
			}},
			{Name: "Invoke, no fork", Targets: []contest.Target{contest.Within(3, "go + WaitGroup", 0)}, Prepare: invokeField},
		},
	})
	register(contest.Suite{
		Name:  "sleeping",
		Title: "64 workers whose tasks sleep",
		Note: "Sleeping tasks occupy more workers than there are cores. This shows load balance, not contention or " +
			"memory traffic. A sleep lasts longer than it asks for, so `bound`, which is max(work/P, span), is " +
			"reckoned with the length of a sleep as timed on 64 plain goroutines.",
		Rows: []contest.Row{
			sleeperRow("balanced", workload.SleepingBalanced(2000, 5*time.Millisecond)),
			sleeperRow("T3-shaped, leaves sleep", workload.SleepingT3(5*time.Millisecond)),
			sleeperRow("T3-shaped, all nodes sleep", workload.SleepingT3Nodes(2*time.Millisecond)),
			sleeperRow("loop", workload.SleepingLoop(2000, 5*time.Millisecond)),
		},
	})
}

// answering enters a function that should return the workload's answer.
func answering(name string, work workload.Instance, run func() (int64, error)) contest.Contestant {
	var answer int64
	var err error
	return contest.Contestant{
		Name:  name,
		Run:   func() { answer, err = run() },
		Check: func() error { return errors.Join(err, work.Check(answer)) },
	}
}

func invoking(work workload.Instance, opts ...forkjoin.Option) contest.Contestant {
	return answering(contest.Magpie, work, func() (int64, error) { return work.Invoke(context.Background(), opts...) })
}

// besidePeers enters Magpie, serial Go, and the peers with their request for the same work.
func besidePeers(work workload.Instance, request string, peers ...*runner.Peer) []contest.Contestant {
	contestants := []contest.Contestant{invoking(work), answering("serial", work, func() (int64, error) { return work.Serial(), nil })}
	for _, peer := range peers {
		contestants = append(contestants, peer.Contestant(request, work.Want))
	}
	return contestants
}

func besideCeiling(work workload.Instance, request string, peers ...*runner.Peer) []contest.Contestant {
	errs := make([]error, contest.Workers())
	return append(besidePeers(work, request, peers...), contest.SerialCopies(
		func(i int) { errs[i] = work.Check(work.Serial()) },
		func() error { return errors.Join(errs...) },
	))
}

func fibContestants(work workload.Instance, peers ...*runner.Peer) []contest.Contestant {
	contestants := besidePeers(work, "fib 35", peers...)
	magpie := &contestants[0]
	magpie.Figures = func() []contest.Figure {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		magpie.Run()
		runtime.ReadMemStats(&after)
		// Whole allocations, as testing.AllocsPerRun counts them; the job's own few are given beside.
		allocations := after.Mallocs - before.Mallocs
		forks := uint64(rival.CountForks(work.Rival))
		return []contest.Figure{
			{Name: "allocations a fork", Value: float64(allocations / forks), AtMost: new(0.0)},
			{Name: "allocations in the whole job", Value: float64(allocations)},
		}
	}
	return contestants
}

// smallTreeContestants sums a tree of 1,000 nodes many times: all inside one job, or entering the pool for each sum.
func smallTreeContestants(request string, oneJob bool, peers ...*runner.Peer) []contest.Contestant {
	const nodes, repeats = 1000, 2000
	tree := workload.Tree(nodes)
	repeat := func(sum func() int64) (total int64) {
		for range repeats {
			total += sum()
		}
		return total
	}
	sums := workload.Instance{
		Want:     repeats * tree.Want,
		Serial:   func() int64 { return repeat(tree.Serial) },
		Parallel: func(w *forkjoin.Worker) int64 { return repeat(func() int64 { return tree.Parallel(w) }) },
	}
	contestants := besidePeers(sums, fmt.Sprint(request, " ", nodes, " ", repeats), peers...)
	if !oneJob {
		contestants[0] = answering(contest.Magpie, sums, func() (total int64, err error) {
			total = repeat(func() (sum int64) {
				if err == nil {
					sum, err = tree.Invoke(context.Background())
				}
				return sum
			})
			return total, err
		})
	}
	for i := range contestants {
		contestants[i].Ops = repeats
	}
	return contestants
}

// oneWorkerContestants shows how the leaves compare, with no stealing on either side.
func oneWorkerContestants() ([]contest.Contestant, error) {
	work := workload.T3().Instance()
	magpie, err := onPool(work, 1)
	return append([]contest.Contestant{magpie}, besidePeers(work, "uts-alone T3", runner.Rayon)[1:]...), err
}

func onPool(work workload.Instance, workers int) (contest.Contestant, error) {
	pool, err := compute.New(compute.Workers(workers))
	if err != nil {
		return contest.Contestant{}, err
	}
	magpie := invoking(work, forkjoin.On(pool))
	magpie.Close = func() { pool.Close() }
	return magpie, nil
}

func invokeField() ([]contest.Contestant, error) {
	const calls = 20_000
	counted := workload.Instance{Want: calls}
	magpie := answering(contest.Magpie, counted, func() (n int64, err error) {
		for i := 0; i < calls && err == nil; i++ {
			n, err = forkjoin.Invoke(context.Background(), func(_ *forkjoin.Worker, n int64) int64 { return n + 1 }, n)
		}
		return n, err
	})
	bare := answering("go + WaitGroup", counted, func() (n int64, _ error) {
		var done sync.WaitGroup
		task := func() { n++; done.Done() }
		for range calls {
			done.Add(1)
			go task()
			done.Wait()
		}
		return n, nil
	})
	magpie.Ops, bare.Ops = calls, calls
	return []contest.Contestant{magpie, bare}, nil
}

func sleeperRow(name string, s workload.Sleeper) contest.Row {
	const workers = 64
	return contest.Row{Name: name, Runs: 3, Targets: []contest.Target{contest.Share(0.95, "bound")},
		Prepare: func() ([]contest.Contestant, error) {
			magpie, err := onPool(s.Instance, workers)
			return []contest.Contestant{magpie, {Name: "bound", Timed: func() (time.Duration, error) {
				return time.Duration(float64(s.Bound(workers)) * oversleep(s.Nap, workers)), nil
			}}}, err
		}}
}

// oversleep returns how many times longer than nap a sleep takes, while sleepers goroutines do nothing else.
func oversleep(nap time.Duration, sleepers int) float64 {
	const naps = 30
	start := time.Now()
	var done sync.WaitGroup
	for range sleepers {
		done.Go(func() {
			for range naps {
				time.Sleep(nap)
			}
		})
	}
	done.Wait()
	return float64(time.Since(start)) / float64(naps*nap)
}
