package forkjoin_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
)

//go:noinline
func explode() { panic(errBoom) }

func TestAPanicReachesTheCallerWrappedOnceWithItsStack(t *testing.T) {
	eachConstruct(t, func(t *testing.T, run construct) {
		for _, workers := range []int{1, 4} {
			on := onPool(t, workers)
			for _, n := range []int{1, 2, 50} {
				for _, bad := range []int{0, n - 1} {
					caught := panicOf(t, func() {
						run(n, func(i int) {
							time.Sleep(time.Millisecond)
							if i == bad {
								forkjoin.For(1, func(_, _ int) { explode() }, on)
							}
						}, on)
					})
					require.Equal(t, errBoom, caught.Value)
					require.ErrorIs(t, caught, errBoom)
					require.Contains(t, string(caught.Stack), "explode")
				}
			}
			meet := rendezvous(workers)
			run(workers, func(int) { meet() }, on) // the pool still has every worker
		}
	})
}

func TestNoCallUnwindsWhileItsTasksRun(t *testing.T) {
	eachConstruct(t, func(t *testing.T, run construct) {
		on := onPool(t, 4)
		for bad := range 4 {
			var finished atomic.Int64
			failBy := func(end func()) func() {
				meet := rendezvous(4)
				return func() {
					run(4, func(i int) {
						if meet(); i == bad {
							end()
						}
						time.Sleep(time.Second)
						finished.Add(1)
					}, on)
				}
			}
			require.Equal(t, errBoom, panicOf(t, failBy(explode)).Value)
			require.EqualValues(t, 3, finished.Load())
			require.True(t, endsByGoexit(failBy(runtime.Goexit)))
			require.EqualValues(t, 6, finished.Load())
		}
	})
}

func TestLoopsStopEarlyOnAPanic(t *testing.T) {
	eachConstruct(t, func(t *testing.T, run construct) {
		if strings.HasSuffix(t.Name(), "/Both") {
			t.Skip("not a loop: a stolen half of a join runs to its end")
		}
		var started atomic.Int64
		require.NotNil(t, panicOf(t, func() {
			run(2000, func(int) {
				if started.Add(1) == 10 {
					explode()
				}
				time.Sleep(time.Millisecond)
			}, onPool(t, 4))
		}))
		require.Less(t, started.Load(), int64(200))
	})
}

func TestRecoverInTheMiddleOfAJobIsSafe(t *testing.T) {
	mustRun(t, func(w *forkjoin.Worker) {
		boom := func(*forkjoin.Worker) { explode() }
		for range 30 {
			require.Panics(t, func() { withThief(w, boom, doNothing) })
			require.Panics(t, func() { withThief(w, doNothing, boom) })
			require.Panics(t, func() { withThief(w, boom, boom) })
			require.Panics(t, func() { below(6, boom)(w) })
			withThief(w, doNothing, doNothing)
			require.Equal(t, 144, fib(w, 12))
		}
	}, onPool(t, 2))
}

func TestGoexitInWorkStolenBackEndsTheCaller(t *testing.T) {
	for range 50 {
		require.True(t, endsByGoexit(func() {
			mustRun(t, func(w *forkjoin.Worker) {
				withThief(w, doNothing, func(w *forkjoin.Worker) {
					withThief(w, doNothing, func(*forkjoin.Worker) { runtime.Goexit() })
				})
			}, onPool(t, 2))
		}))
	}
}

func TestACancelledCallReturnsAnErrorAndNoResult(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	n, err := forkjoin.Invoke(ctx, func(w *forkjoin.Worker, n int) int {
		require.NoError(t, w.Err())
		cancel()
		require.ErrorIs(t, w.Err(), context.Canceled)
		require.Error(t, w.Context().Err())
		return fib(w, n)
	}, 10)
	require.ErrorIs(t, err, context.Canceled)
	require.Zero(t, n)

	require.ErrorIs(t, forkjoin.Run(ctx, func(*forkjoin.Worker) error { panic("must not run") }), context.Canceled)
}

func TestTheFirstRealErrorWinsOverCanceled(t *testing.T) {
	err := forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error {
		w.Fail(nil)
		require.NoError(t, w.Err())
		w.Fail(fmt.Errorf("fetch: %w", context.Canceled))
		w.Fail(errBoom)
		w.Fail(context.Canceled)
		return context.DeadlineExceeded
	})
	require.Equal(t, errBoom, err)
}

func TestFailEndsTheContextOfOtherTasks(t *testing.T) {
	type key struct{}
	err := forkjoin.Run(context.WithValue(t.Context(), key{}, "kept"), func(w *forkjoin.Worker) error {
		withThief(w, func(w *forkjoin.Worker) { w.Fail(errBoom) }, func(w *forkjoin.Worker) {
			<-w.Context().Done()
			require.Equal(t, errBoom, w.Err())
			require.Equal(t, "kept", w.Context().Value(key{}))
		})
		return nil
	}, onPool(t, 2))
	require.Equal(t, errBoom, err)
}

func TestACallInAJobFailsAloneButEndsWithTheJob(t *testing.T) {
	p := poolOf(t, 2)
	err := forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error {
		require.Equal(t, errBoom, forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error {
			withThief(w, doNothing, func(w *forkjoin.Worker) { w.Fail(errBoom) })
			return nil
		}, forkjoin.In(w)))
		require.NoError(t, w.Err())

		withThief(w, func(w *forkjoin.Worker) { w.Fail(errBoom) }, func(w *forkjoin.Worker) {
			require.Equal(t, errBoom, forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error {
				<-w.Context().Done()
				return w.Context().Err()
			}, forkjoin.In(w)))
		})
		return nil
	}, forkjoin.On(p))
	require.Equal(t, errBoom, err)
	require.EqualValues(t, 1, p.Stats().Jobs)
}

func TestCallsWithoutAContextRunToTheEndInAFailedJob(t *testing.T) {
	xs := slices.Collect(upTo(100_000))
	require.Equal(t, errBoom, forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error {
		w.Fail(errBoom)
		xs = forkjoin.Map(xs, func(x int) int { return x * 7919 % len(xs) }, forkjoin.In(w))
		forkjoin.Sort(xs, forkjoin.In(w))
		require.Equal(t, errBoom, w.Err())
		return nil
	}, onPool(t, 2)))
	require.True(t, slices.Equal(slices.Collect(upTo(len(xs))), xs))
}

type countedContext struct {
	context.Context
	asked *int
}

func (c countedContext) Err() error { *c.asked++; return c.Context.Err() }

func TestNestedCallsInAJobCostNoMoreForBeingDeep(t *testing.T) {
	const depth = 5000
	ctx := countedContext{context.Background(), new(int)}
	var descend func(w *forkjoin.Worker, n int) error
	descend = func(w *forkjoin.Worker, n int) error {
		if n == 0 {
			return nil
		}
		return forkjoin.Run(ctx, func(w *forkjoin.Worker) error { return descend(w, n-1) }, forkjoin.In(w))
	}
	require.NoError(t, forkjoin.Run(ctx, func(w *forkjoin.Worker) error { return descend(w, depth) }, onPool(t, 1)))
	require.Less(t, *ctx.asked, 10*depth)
}

func TestAnInnerLoopHearsOfCancellationWithoutAskingTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner, cancel := context.WithCancel(t.Context())
		ctx := countedContext{inner, new(int)}
		require.ErrorIs(t, forkjoin.Run(ctx, func(w *forkjoin.Worker) error {
			for range 100_000 {
				if err := w.Err(); err != nil {
					return err
				}
			}
			require.Less(t, *ctx.asked, 2000)
			cancel()
			synctest.Wait()
			require.ErrorIs(t, w.Err(), context.Canceled)
			return nil
		}), context.Canceled)
	})
}
