package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/alitto/pond/v2"
	"github.com/panjf2000/ants/v2"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/future"
)

const (
	pondPool     = "pond"
	antsPool     = "ants"
	channelPool  = "channel pool"
	perWorker    = "goroutine per worker"
	tinyTasks    = 200_000
	plainGo      = "plain Go"
	weighted     = "semaphore"
	resultTasks  = 200_000
	poolQueue    = 1024
	resultWindow = 1000
)

func init() {
	var rows []contest.Row
	for _, newRow := range []func(workers, submitters int) contest.Row{goRow, busyGoRow} {
		for _, shape := range [][2]int{{2, 1}, {2, 100}, {64, 1}, {64, 100}, {200, 12}, {10_000, 1}, {10_000, 100}} {
			rows = append(rows, newRow(shape[0], shape[1]))
		}
	}
	rows = append(rows, acquireRow(8, 1), acquireRow(8, 2), acquireRow(2, 100), acquireRow(64, 1000))
	for _, shape := range [][2]int{{2, 1}, {64, 100}} {
		rows = append(rows,
			optionRow("10,000 keys", shape[0], shape[1], 10_000, func(i int) blocking.TaskOption { return blocking.Key(strconv.Itoa(i)) }),
			optionRow("8 priorities", shape[0], shape[1], 8, blocking.Priority))
	}
	for _, workers := range []int{2, 64, 10_000} {
		for _, submitters := range []int{1, 100} {
			rows = append(rows, resultRow(workers, submitters, resultWindow/submitters))
		}
	}
	rows = append(rows, resultRow(64, 1, 1), resultRow(64, 100, 1), batchRow(2), batchRow(64), sleepRow(2, 100, 0.95), sleepRow(64, 100, 0.95), sleepRow(10_000, 20, 0.9))
	register(contest.Suite{
		Name: "pools", Title: "The blocking pool", Rows: rows,
		Note: "Times are for one task. `Go` rows run 200,000 tasks that each add to a counter. " +
			"`Acquire` rows take and release a place as often, beside `x/sync/semaphore`; where callers outnumber places, each yields while it holds one. " +
			"`Submit` rows run as many, and each submitter reads its results whenever it has the given number in flight. " +
			"`ForEach` rows run as many in one batch, beside a pond group and an errgroup with a limit. " +
			"Magpie and the channel pool queue up to 1,024 tasks; pond has its default, unbounded queue; ants has none. " +
			"The channel pool is goroutines ranging over a channel, with no results, counters, contexts or recovery.",
		Means: []contest.Mean{
			{Group: "the `Go` rows", Target: contest.Faster(2, pondPool), Headline: true},
			{Group: "the `Go` rows", Target: contest.Faster(2, antsPool)},
			{Group: "the `Submit` rows", Target: contest.Faster(2, pondPool)},
		},
	})
}

// A poolMaker starts a pool. Its stop function waits for every task.
type poolMaker func(workers int, task func()) (submit func(i int) error, stop func())

func newMagpiePool(workers int) *blocking.Pool {
	p, err := blocking.New(workers, poolQueue)
	if err != nil {
		panic(err)
	}
	return p
}

func magpieGo(workers int, task func()) (func(int) error, func()) {
	p, ctx := newMagpiePool(workers), context.Background()
	f := func(context.Context) { task() }
	return func(int) error { return p.Go(ctx, f) }, func() { _ = p.Shutdown(ctx) }
}

func pondGo(workers int, task func()) (func(int) error, func()) {
	p := pond.NewPool(workers)
	return func(int) error { return p.Go(task) }, p.StopAndWait
}

func antsGo(workers int, task func()) (func(int) error, func()) {
	p, err := ants.NewPool(workers)
	if err != nil {
		panic(err)
	}
	return func(int) error { return p.Submit(task) }, func() { _ = p.ReleaseTimeout(time.Minute) }
}

func channelGo(workers int, task func()) (func(int) error, func()) {
	tasks := make(chan func(), poolQueue)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for f := range tasks {
				f()
			}
		})
	}
	return func(int) error { tasks <- task; return nil }, func() { close(tasks); running.Wait() }
}

// together runs f on n goroutines and waits for them.
func together(n int, f func(i int) error) error {
	errs := make([]error, n)
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { errs[i] = f(i) })
	}
	running.Wait()
	return errors.Join(errs...)
}

// fireAndForget times tasks from the first submission to the end of the last.
// The pool stays up between runs, so the warm-up starts its workers.
func fireAndForget(name string, start poolMaker, workers, submitters, tasks int, work func()) contest.Contestant {
	var ran atomic.Int64
	finished := make(chan struct{}, 1)
	submit, stop := start(workers, func() {
		work()
		if ran.Add(1) == int64(tasks) {
			finished <- struct{}{}
		}
	})
	var err error
	return contest.Contestant{
		Name: name, Ops: tasks, Close: stop,
		Setup: func() { ran.Store(0) },
		Run: func() {
			err = together(submitters, func(submitter int) error {
				for i, end := submitter*tasks/submitters, (submitter+1)*tasks/submitters; i < end; i++ {
					if err := submit(i); err != nil {
						return err
					}
				}
				return nil
			})
			if err == nil {
				<-finished
			}
		},
		Check: func() error { return errors.Join(err, wantCount(ran.Load(), tasks)) },
	}
}

func wantCount(got int64, want int) error {
	if got != int64(want) {
		return fmt.Errorf("%d tasks ran, want %d", got, want)
	}
	return nil
}

func goRow(workers, submitters int) contest.Row {
	return contest.Row{
		Name: fmt.Sprintf("Go, %d workers, %d submitting", workers, submitters), Group: "the `Go` rows", Runs: 5,
		Targets: []contest.Target{contest.Faster(1, pondPool), contest.Faster(2, antsPool), contest.Beside(channelPool)},
		Prepare: func() ([]contest.Contestant, error) {
			enter := func(name string, start poolMaker) contest.Contestant {
				return fireAndForget(name, start, workers, submitters, tinyTasks, func() {})
			}
			magpie := enter(contest.Magpie, magpieGo)
			magpie.Figures = func() []contest.Figure { return []contest.Figure{allocationsPerTask(magpie)} }
			return []contest.Contestant{magpie, enter(pondPool, pondGo), enter(antsPool, antsGo), enter(channelPool, channelGo)}, nil
		},
	}
}

func busyGoRow(workers, submitters int) contest.Row {
	return contest.Row{
		Name: fmt.Sprintf("Go beside a busy process, %d workers, %d submitting", workers, submitters), Busy: true, Runs: 5,
		Targets: []contest.Target{contest.Faster(1, pondPool)},
		Prepare: func() ([]contest.Contestant, error) {
			return []contest.Contestant{
				fireAndForget(contest.Magpie, magpieGo, workers, submitters, tinyTasks, func() {}),
				fireAndForget(pondPool, pondGo, workers, submitters, tinyTasks, func() {}),
			}, nil
		},
	}
}

// optionRow gives the tasks each of a number of options in turn.
func optionRow(name string, workers, submitters, count int, option func(i int) blocking.TaskOption) contest.Row {
	withOptions := func(workers int, task func()) (func(int) error, func()) {
		p, ctx, options := newMagpiePool(workers), context.Background(), make([]blocking.TaskOption, count)
		for i := range options {
			options[i] = option(i)
		}
		f := func(context.Context) { task() }
		return func(i int) error { return p.Go(ctx, f, options[i%count]) }, func() { _ = p.Shutdown(ctx) }
	}
	return contest.Row{
		Name: fmt.Sprintf("Go with %s, %d workers, %d submitting", name, workers, submitters), Runs: 5,
		Targets: []contest.Target{contest.Within(2, plainGo, 0)},
		Prepare: func() ([]contest.Contestant, error) {
			return []contest.Contestant{
				fireAndForget(contest.Magpie, withOptions, workers, submitters, tinyTasks, func() {}),
				fireAndForget(plainGo, magpieGo, workers, submitters, tinyTasks, func() {}),
			}, nil
		},
	}
}

func acquireRow(places, callers int) contest.Row {
	return contest.Row{
		Name: fmt.Sprintf("Acquire, %d places, %d calling", places, callers), Runs: 5,
		Targets: []contest.Target{contest.Within(1.25, weighted, 0)},
		Prepare: func() ([]contest.Contestant, error) {
			ours, theirs := newMagpiePool(places), semaphore.NewWeighted(int64(places))
			ctx, cancel := context.WithCancel(context.Background())
			hold := func() {
				if callers > places {
					runtime.Gosched() // or no more callers than cores would ever hold a place
				}
			}
			enter := func(name string, stop func(), use func() error) contest.Contestant {
				var err error
				return contest.Contestant{Name: name, Ops: tinyTasks, Close: stop, Check: func() error { return err }, Run: func() {
					err = together(callers, func(int) error {
						for range tinyTasks / callers {
							if err := use(); err != nil {
								return err
							}
						}
						return nil
					})
				}}
			}
			return []contest.Contestant{
				enter(contest.Magpie, func() { _ = ours.Shutdown(context.Background()) }, func() error {
					release, err := ours.Acquire(ctx)
					if err == nil {
						hold()
						release()
					}
					return err
				}),
				enter(weighted, cancel, func() error {
					err := theirs.Acquire(ctx, 1)
					if err == nil {
						hold()
						theirs.Release(1)
					}
					return err
				}),
			}, nil
		},
	}
}

func allocationsPerTask(c contest.Contestant) contest.Figure {
	var before, after runtime.MemStats
	c.Setup()
	runtime.ReadMemStats(&before)
	c.Run()
	runtime.ReadMemStats(&after)
	// Rounded, because a submitter that has to wait for room allocates too.
	each := math.Round(10*float64(after.Mallocs-before.Mallocs)/float64(c.Ops)) / 10
	return contest.Figure{Name: "allocations a task, to one decimal", Value: each, AtMost: new(1.0)}
}

// withResults times submitters that each submit a window of tasks, read their results, and repeat.
func withResults[F any](name string, submitters, window int, submit func() (F, error), get func(F) (int, error), stop func()) contest.Contestant {
	var sum atomic.Int64
	var err error
	submitter := func(int) error {
		futures, total := make([]F, window), 0
		for range resultTasks / submitters / window {
			for i := range futures {
				var err error
				if futures[i], err = submit(); err != nil {
					return err
				}
			}
			for _, f := range futures {
				n, err := get(f)
				if err != nil {
					return err
				}
				total += n
			}
		}
		sum.Add(int64(total))
		return nil
	}
	return contest.Contestant{
		Name: name, Ops: resultTasks, Close: stop,
		Setup: func() { sum.Store(0) },
		Run:   func() { err = together(submitters, submitter) },
		Check: func() error { return errors.Join(err, wantCount(sum.Load(), resultTasks)) },
	}
}

func resultRow(workers, submitters, window int) contest.Row {
	return contest.Row{
		Name:  fmt.Sprintf("Submit, %d workers, %d submitting, %d in flight each", workers, submitters, window),
		Group: "the `Submit` rows", Runs: 3, Targets: []contest.Target{contest.Faster(2, pondPool)},
		Prepare: func() ([]contest.Contestant, error) {
			ours, theirs, ctx := newMagpiePool(workers), pond.NewResultPool[int](workers), context.Background()
			return []contest.Contestant{
				withResults(contest.Magpie, submitters, window,
					func() (*future.Future[int], error) {
						return blocking.Submit(ctx, ours, func(context.Context) (int, error) { return 1, nil })
					},
					func(f *future.Future[int]) (int, error) { return f.Get(ctx) },
					func() { _ = ours.Shutdown(ctx) }),
				withResults(pondPool, submitters, window,
					func() (pond.ResultTask[int], error) {
						return theirs.SubmitErr(func() (int, error) { return 1, nil }), nil
					},
					pond.ResultTask[int].Wait, theirs.StopAndWait),
			}, nil
		},
	}
}

// batchRow is the one with a context that can end, which every queued task has to watch.
func batchRow(workers int) contest.Row {
	return contest.Row{
		Name: fmt.Sprintf("ForEach, %d workers", workers), Runs: 3,
		Targets: []contest.Target{contest.Beside(pondPool), contest.Beside("errgroup")},
		Prepare: func() ([]contest.Contestant, error) {
			ours, theirs, items := newMagpiePool(workers), pond.NewPool(workers), make([]struct{}, resultTasks)
			var ran atomic.Int64
			task := func() error { ran.Add(1); return nil }
			enter := func(name string, stop func(), batch func(context.Context) error) contest.Contestant {
				var err error
				return contest.Contestant{
					Name: name, Ops: len(items), Close: stop,
					Setup: func() { ran.Store(0) },
					Run:   func() { err = batch(context.Background()) },
					Check: func() error { return errors.Join(err, wantCount(ran.Load(), len(items))) },
				}
			}
			return []contest.Contestant{
				enter(contest.Magpie, func() { _ = ours.Shutdown(context.Background()) }, func(ctx context.Context) error {
					return blocking.ForEach(ctx, ours, items, func(context.Context, int, struct{}) error { return task() })
				}),
				enter(pondPool, theirs.StopAndWait, func(ctx context.Context) error {
					group := theirs.NewGroupContext(ctx)
					for range items {
						group.SubmitErr(task)
					}
					return group.Wait()
				}),
				enter("errgroup", nil, func(ctx context.Context) error {
					group, _ := errgroup.WithContext(ctx)
					group.SetLimit(workers)
					for range items {
						group.Go(task)
					}
					return group.Wait()
				}),
			}, nil
		},
	}
}

func sleepRow(workers, tasksEach int, share float64) contest.Row {
	return contest.Row{
		Name: fmt.Sprintf("1 ms sleeps, %d workers", workers), Runs: 3,
		Targets: []contest.Target{contest.Share(share, perWorker)},
		Prepare: func() ([]contest.Contestant, error) {
			tasks, sleep := workers*tasksEach, func() { time.Sleep(time.Millisecond) }
			var ran atomic.Int64
			return []contest.Contestant{fireAndForget(contest.Magpie, magpieGo, workers, 1, tasks, sleep), {
				Name: perWorker, Ops: tasks,
				Setup: func() { ran.Store(0) },
				Run: func() {
					_ = together(workers, func(int) error {
						for range tasksEach {
							sleep()
							ran.Add(1)
						}
						return nil
					})
				},
				Check: func() error { return wantCount(ran.Load(), tasks) },
			}}, nil
		},
	}
}
