package forkjoin_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
)

const ms = time.Millisecond

func elapsed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func nap(d time.Duration) func(int) { return func(int) { time.Sleep(d) } }

func TestWaitingWorkGetsAFreedPlaceWithinAMillisecond(t *testing.T) {
	eachConstruct(t, func(t *testing.T, run construct) {
		on := onPool(t, 2)
		go run(2, nap(10*ms), on)
		synctest.Wait()
		require.LessOrEqual(t, elapsed(func() { run(2, nap(200*ms), on) }), 212*ms)
	})
}

func TestJobsWithWaitingWorkShareTheHelpersEvenly(t *testing.T) {
	const workers = 16
	kinds := []string{"Both", "Each", "Scope", "For", "Map", "Fold"}
	for _, longKind := range kinds {
		for _, shortKind := range kinds {
			t.Run(shortKind+" beside "+longKind, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					var running highWater
					var long sync.WaitGroup
					on := onPool(t, workers)
					long.Go(func() { constructs[longKind](workers*50, sleepCounted(&running), on) })
					time.Sleep(5*ms + ms/3)
					took := elapsed(func() { constructs[shortKind](workers*10, sleepCounted(&running), on) })
					long.Wait()
					require.LessOrEqual(t, took, 28*ms, "an even share gives 20 ms")
					require.LessOrEqual(t, running.most, workers+1)
				})
			})
		}
	}
}

func TestAJobThatNeedsFewHelpersLeavesTheRestToTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, items = 32, 1500
		on, took := onPool(t, workers), make([]time.Duration, 3)
		var jobs sync.WaitGroup
		jobs.Go(func() { constructs["Do"](2, nap(time.Second), on) })
		for i := range took {
			synctest.Wait()
			jobs.Go(func() { took[i] = elapsed(func() { constructs["Both"](items, nap(ms), on) }) })
		}
		jobs.Wait()
		for _, d := range took {
			require.InEpsilon(t, items*ms/11, d, 0.15)
		}
	})
}

func TestACalmHelperGivesWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers = 8
		on := onPool(t, workers)
		var done atomic.Bool
		var long sync.WaitGroup
		// Quick forks make each worker calm, and nobody is free to steal its older tasks.
		calmly := below(8, func(w *forkjoin.Worker) {
			for fib(w, 14); !done.Load(); {
				forkjoin.Both(w, func(_ *forkjoin.Worker, d time.Duration) { time.Sleep(d) }, ms, 0)
			}
		})
		long.Go(func() {
			meet := rendezvous(workers)
			mustRun(t, func(w *forkjoin.Worker) { forkers["Do"](w, workers, func(w *forkjoin.Worker) { meet(); calmly(w) }) }, on)
		})
		time.Sleep(5 * ms)
		took := elapsed(func() { constructs["For"](200, nap(ms), on) })
		done.Store(true)
		long.Wait()
		require.LessOrEqual(t, took, 60*ms, "with four workers it takes 50 ms")
	})
}

func TestAHelperThatGivesWayWithALockComesBackByItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers = 8
		on, lock, inside := onPool(t, workers), make(chan struct{}, 1), 0
		locked := func(w *forkjoin.Worker) {
			lock <- struct{}{}
			forkjoin.Both(w, func(_ *forkjoin.Worker, d time.Duration) { time.Sleep(d) }, ms, 0)
			inside++
			<-lock
		}
		var jobs sync.WaitGroup
		for range 2 {
			jobs.Go(func() { mustRun(t, func(w *forkjoin.Worker) { forkers["nested Do"](w, 100, locked) }, on) })
			time.Sleep(5 * ms)
		}
		require.Less(t, elapsed(jobs.Wait), time.Second)
		require.Equal(t, 200, inside)
	})
}

func TestLimitCapsTheWorkersOfACall(t *testing.T) {
	eachConstruct(t, func(t *testing.T, run construct) {
		for limit, want := range map[int]int{0: 8, 1: 1, 3: 3, 100: 8} {
			var alone, inside highWater
			run(60, sleepCounted(&alone), onPool(t, 8), forkjoin.Limit(limit))
			mustRun(t, func(w *forkjoin.Worker) {
				run(60, sleepCounted(&inside), forkjoin.In(w), forkjoin.Limit(limit))
			}, onPool(t, 8))
			require.Equal(t, []int{want, want}, []int{alone.most, inside.most}, "Limit(%d)", limit)
		}
	})
	require.PanicsWithValue(t, "forkjoin: Limit(-1): want 0 or more", func() { forkjoin.Limit(-1) })
}

func TestALimitedRangeIsStillPartOfItsJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running highWater
		err := forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error {
			forkjoin.Range(w, 20, func(w *forkjoin.Worker, lo, _ int) {
				sleepCounted(&running)(lo)
				w.Fail(errBoom)
				<-w.Context().Done()
			}, forkjoin.Limit(2))
			return nil
		}, onPool(t, 8))
		require.Equal(t, errBoom, err)
		require.Equal(t, 2, running.most)
	})
}

func TestALimitCoversTheLimitedCallsInsideIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running highWater
		mustRun(t, func(w *forkjoin.Worker) {
			forkers["Do"](w, 3, func(w *forkjoin.Worker) {
				constructs["For"](30, sleepCounted(&running), forkjoin.In(w), forkjoin.Limit(3))
			})
		}, onPool(t, 16), forkjoin.Limit(4))
		require.Equal(t, 4, running.most)
	})
}

func TestBlockInALimitedCallFreesOnePlace(t *testing.T) {
	for _, limit := range []int{1, 2} {
		synctest.Test(t, func(t *testing.T) {
			const calls = 12
			var running highWater
			meet := rendezvous(calls)
			mustRun(t, func(w *forkjoin.Worker) {
				forkers["Do"](w, calls, func(w *forkjoin.Worker) {
					forkjoin.Range(w, 2, func(w *forkjoin.Worker, lo, _ int) {
						if lo == limit-1 {
							w.Block(meet)
						} else {
							sleepCounted(&running)(lo)
						}
					}, forkjoin.Limit(limit))
				})
			}, onPool(t, 3))
			require.LessOrEqual(t, running.most, 3)
		})
	}
}

func TestTasksBackFromBlockGiveWay(t *testing.T) {
	for name, fork := range forkers {
		synctest.Test(t, func(t *testing.T) {
			var running highWater
			start := time.Now()
			mustRun(t, func(w *forkjoin.Worker) {
				fork(w, 1000, func(w *forkjoin.Worker) {
					switch age := time.Since(start); {
					case age == 0:
						w.Block(func() { time.Sleep(ms) })
					case age < 10*ms:
						time.Sleep(ms)
					default:
						sleepCounted(&running)(0)
					}
				})
			}, onPool(t, 2))
			require.Equal(t, 2, running.most, name)
		})
	}
}

func TestALoopIsJoinedWhileTheClockStandsStillInItsFirstMicrosecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		took := elapsed(func() {
			mustRun(t, func(w *forkjoin.Worker) {
				withThief(w,
					func(w *forkjoin.Worker) { constructs["For"](2, nap(ms), forkjoin.In(w)) },
					func(*forkjoin.Worker) { time.Sleep(time.Microsecond) })
			}, onPool(t, 2))
		})
		require.Equal(t, ms+time.Microsecond, took)
	})
}

func TestAWorkerOnASecondGoroutinePanicsWithTheMistake(t *testing.T) {
	const mistake = "Worker used from a second goroutine"
	mustRun(t, func(w *forkjoin.Worker) {
		_ = forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
			for name, misuse := range map[string]func(){
				"Join":  func() { fib(w, 5) },
				"Each":  func() { visitByEach(w, make(visit, 5)) },
				"Do":    func() { forkjoin.Do(w, doNothing, doNothing) },
				"Range": func() { forkjoin.Range(w, 1, nil) },
				"In":    func() { forkjoin.For(1, nil, forkjoin.In(w)) },
				"Scope": func() { _ = forkjoin.Scope(w, nil) },
				"Go":    func() { g.Go(w, nil) },
				"Block": func() { w.Block(nil) },
			} {
				caught := make(chan any)
				go func() {
					defer func() { caught <- recover() }()
					misuse()
				}()
				require.Contains(t, fmt.Sprint(<-caught), mistake, name)
			}
			return nil
		})
	})
}

func TestFailFromASecondGoroutineIsRightOrNamed(t *testing.T) {
	failElsewhere := func(w *forkjoin.Worker) (caught any) {
		var other sync.WaitGroup
		other.Go(func() {
			defer func() { caught = recover() }()
			w.Fail(errBoom)
		})
		other.Wait()
		return caught
	}
	require.Equal(t, errBoom, forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error {
		mustRun(t, func(w *forkjoin.Worker) { require.Contains(t, failElsewhere(w), "second goroutine") }, forkjoin.In(w))
		require.Nil(t, failElsewhere(w))
		return nil
	}))
}

func TestTheEnclosingWorkerInALoopBodyIsRightOrNamed(t *testing.T) {
	for range 200 {
		var got [8]int
		func() {
			defer func() {
				if caught := recover(); caught == nil {
					requireAll(t, got[:], 610)
				} else {
					require.True(t, strings.Contains(fmt.Sprint(caught), "Worker used"), caught)
				}
			}()
			mustRun(t, func(w *forkjoin.Worker) {
				forkjoin.For(len(got), eachOf(func(i int) { got[i] = fib(w, 15) }), forkjoin.In(w))
			}, onPool(t, 2))
		}()
	}
}

func TestACancelledCallReturnsItsContextsCause(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	err := forkjoin.ForEach(ctx, make([]int, 10), func(ctx context.Context, _, _ int) error {
		cancel(errBoom)
		return ctx.Err()
	})
	for _, err := range []error{err, forkjoin.Run(ctx, nil)} {
		require.ErrorIs(t, err, errBoom)
		require.ErrorIs(t, err, context.Canceled)
	}
}
