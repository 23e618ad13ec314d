package main

import (
	"fmt"
	"sync"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/internal/bench/workload"
)

// stir is a chain of multiplications in registers. Its result has 32 bits, so sums do not overflow.
func stir(seed, rounds int) int64 {
	x := uint64(seed)
	for range rounds {
		x = x*6364136223846793005 + 1442695040888963407
	}
	return int64(x >> 32)
}

// roundsPerItem makes an item long enough that a loop's time is in its arithmetic, not in its stores.
const roundsPerItem = 32

// An evenLoop gives each item the same work, after a set-up for each range.
type evenLoop struct {
	out         []int64
	setUpRounds int
}

// fastestOf returns the least of several times of f, which a busy machine disturbs least.
func fastestOf(f func()) time.Duration {
	least := time.Hour
	for range 50 {
		start := time.Now()
		f()
		least = min(least, time.Since(start))
	}
	return least
}

// itemNanos is the time of an evenLoop's item on this machine.
var itemNanos = sync.OnceValue(func() float64 {
	l := evenLoop{out: make([]int64, 4096)}
	return float64(fastestOf(func() { l.fill(0, len(l.out)) })) / float64(len(l.out))
})

// roundNanos is the time of one round in a long chain. Short chains overlap, and cost less a round.
var roundNanos = sync.OnceValue(func() float64 {
	const rounds = 100_000
	return float64(fastestOf(func() { _ = spin(rounds) })) / rounds
})

// spin works for that many rounds. It is not inlined, so that the compiler keeps the work.
//
//go:noinline
func spin(rounds int) int64 { return stir(0, rounds) }

func roundsIn(d time.Duration) int { return int(float64(d) / roundNanos()) }

// newEvenLoop sizes a loop by the times that it should take on this machine.
func newEvenLoop(length, setUp time.Duration) *evenLoop {
	return &evenLoop{out: make([]int64, int(float64(length)/itemNanos())), setUpRounds: roundsIn(setUp)}
}

// The bodies are not inlined, so that every contestant runs the same machine code.
//
//go:noinline
func (l *evenLoop) fill(lo, hi int) {
	_ = spin(l.setUpRounds)
	out := l.out
	for i := lo; i < hi; i++ {
		out[i] = stir(i, roundsPerItem)
	}
}

//go:noinline
func (l *evenLoop) add(sum int64, lo, hi int) int64 {
	_ = spin(l.setUpRounds)
	for i := lo; i < hi; i++ {
		sum += stir(i, roundsPerItem)
	}
	return sum
}

func (l *evenLoop) want() int64 { return l.add(0, 0, len(l.out)) }

// filling enters a function that should fill l.out, and that counts as ops operations.
func (l *evenLoop) filling(name string, ops int, run func() error) contest.Contestant {
	work := workload.Instance{Want: l.want()}
	var err error
	return contest.Contestant{
		Name: name, Ops: ops,
		Setup: func() { clear(l.out) },
		Run:   func() { err = run() },
		Check: func() error {
			if err != nil {
				return err
			}
			var sum int64
			for _, x := range l.out {
				sum += x
			}
			return work.Check(sum)
		},
	}
}

// refilling enters a loop that fills l.out, to be run repeats times back to back.
func (l *evenLoop) refilling(name string, repeats int, loop func(n int, body func(lo, hi int))) contest.Contestant {
	body := l.fill
	return l.filling(name, repeats, func() error {
		for range repeats {
			loop(len(l.out), body)
		}
		return nil
	})
}

func plainFor(n int, body func(lo, hi int)) { forkjoin.For(n, body) }

func oneRange(n int, body func(lo, hi int)) { body(0, n) }

func rangePerWorker(n int, body func(lo, hi int)) {
	workers := contest.Workers()
	var done sync.WaitGroup
	for i := range workers {
		done.Go(func() { body(i*n/workers, (i+1)*n/workers) })
	}
	done.Wait()
}

func (l *evenLoop) forField(repeats int) []contest.Contestant {
	return []contest.Contestant{l.refilling(contest.Magpie, repeats, plainFor), l.refilling("serial", repeats, oneRange)}
}

func (l *evenLoop) foldField(repeats int) []contest.Contestant {
	work, body := workload.Instance{Want: l.want()}, l.add
	return []contest.Contestant{
		repeating(contest.Magpie, work, repeats, func() (int64, error) {
			return forkjoin.Fold(len(l.out), func() int64 { return 0 }, body, func(a, b int64) int64 { return a + b }), nil
		}),
		repeating("serial", work, repeats, func() (int64, error) { return l.want(), nil }),
	}
}

// repeating enters a function that should return the workload's answer each of repeats times.
func repeating(name string, work workload.Instance, repeats int, run func() (int64, error)) contest.Contestant {
	c := answering(name, work, func() (answer int64, err error) {
		for i := range repeats {
			if answer, err = run(); err != nil {
				return 0, fmt.Errorf("call %d: %w", i, err)
			}
			if answer != work.Want {
				break
			}
		}
		return answer, nil
	})
	c.Ops = repeats
	return c
}
