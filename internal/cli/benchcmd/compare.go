package benchcmd

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/measure"
	"github.com/magpie/magpie/internal/bench/rival"
	"github.com/magpie/magpie/internal/bench/workload"
	"github.com/magpie/magpie/runtime/compute"
)

// The strategies that are not in package rival.
const (
	serial   = "serial"
	stealing = "stealing"
)

func strategyNames() []string {
	names := []string{serial, stealing}
	for _, s := range rival.Strategies() {
		names = append(names, s.Name)
	}
	return names
}

// A subject is a workload to compare strategies on. One that works in place also has
// untimed steps before and after each run, and no Rival form.
type subject struct {
	workload.Instance
	reset  func()
	verify func() error
}

func comparing(work func(size int) workload.Instance) func(*command, benchmark) ([]*entry, error) {
	return func(c *command, b benchmark) ([]*entry, error) { return c.compare(b, subject{Instance: work(b.size)}) }
}

// compare enters s as serial code, and under each chosen strategy at each worker count.
func (c *command) compare(b benchmark, s subject) ([]*entry, error) {
	var forks int64
	repeats := 1
	if s.Rival != nil && !b.sleeps {
		// A workload too short for the clock is repeated for about a millisecond.
		start := time.Now()
		forks = rival.CountForks(s.Rival)
		repeats = int(time.Millisecond/max(time.Since(start), time.Microsecond)) + 1
	}
	plain := newEntry(serial, 1, repeats, s.trial(repeats, func() (int64, error) { return s.Serial(), nil }))
	entries := []*entry{plain}
	enter := func(e *entry) {
		e.finishers = append(e.finishers, func() error { e.relateTo(plain.result, forks); return nil })
		entries = append(entries, e)
	}
	counts := c.workerCounts(b)
	for _, workers := range counts {
		if slices.Contains(c.strategies, stealing) {
			e, err := c.stealingEntry(s, workers, repeats, workers == slices.Max(counts))
			if err != nil {
				return nil, err
			}
			enter(e)
		}
		for _, strategy := range rival.Strategies() {
			// One worker has no load to balance, and Go puts no limit on sleeping goroutines.
			// But benchstat needs every strategy at every count.
			pointless := workers == 1 && len(counts) > 1 && !c.benchstat || b.sleeps && strategy.Name == rival.GoPerFork
			if s.Rival == nil || pointless || !slices.Contains(c.strategies, strategy.Name) {
				continue
			}
			enter(newEntry(strategy.Name, workers, repeats, s.trial(repeats, func() (int64, error) {
				return strategy.Run(workers, s.Rival), nil
			})))
		}
	}
	return entries, nil
}

func (s subject) trial(repeats int, run func() (int64, error)) measure.Trial {
	return func() (time.Duration, error) {
		if s.reset != nil {
			s.reset()
		}
		runtime.GC() // nobody pays for another's garbage
		start := time.Now()
		for range repeats {
			if answer, err := run(); err != nil || answer != s.Want {
				return 0, errors.Join(err, s.Check(answer))
			}
		}
		took := time.Since(start)
		if s.verify != nil {
			return took, s.verify()
		}
		return took, nil
	}
}

func (c *command) stealingEntry(s subject, workers, repeats int, traced bool) (*entry, error) {
	pool, err := compute.New(compute.Workers(workers), compute.Name("bench"))
	if err != nil {
		return nil, err
	}
	jobs := 0.0
	on := func(repeats int, opts ...forkjoin.Option) measure.Trial {
		opts = append(slices.Clip(opts), forkjoin.On(pool))
		return s.trial(repeats, func() (int64, error) {
			jobs++
			return s.Invoke(context.Background(), opts...)
		})
	}
	e := newEntry(stealing, workers, repeats, on(repeats))
	e.finishers = append(e.finishers, func() error {
		defer pool.Close()
		stats := pool.Stats()
		e.Steals, e.FailedSteals = new(float64(stats.Steals)/jobs), new(float64(stats.FailedSteals)/jobs)
		// Recording takes time, so these runs are not among the timed ones.
		recorder := forkjoin.NewRecorder(0)
		if _, err := on(1, forkjoin.Trace(recorder))(); err != nil {
			return err
		}
		e.Balance = balance(recorder, workers)
		if traced && len(c.tracing) > 0 {
			_, err = on(1, c.tracing...)()
		}
		return err
	})
	return e, nil
}

// balance is the workers' mean busy time as a share of the busiest one's, or nil if the timeline is not whole.
func balance(recorder *forkjoin.Recorder, workers int) *float64 {
	busy := map[int]time.Duration{}
	var total, most time.Duration
	for _, span := range recorder.Spans() {
		if span.State == forkjoin.Working {
			busy[span.Worker] += span.End - span.Start
			total += span.End - span.Start
			most = max(most, busy[span.Worker])
		}
	}
	if most == 0 || recorder.Truncated() {
		return nil
	}
	return new(float64(total) / float64(max(workers, len(busy))) / float64(most))
}
