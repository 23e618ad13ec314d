package forkjoin_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
)

// constructs run body once for each index below n, through every entry point.
var constructs = map[string]func(n int, body func(i int), on forkjoin.Option){
	"Both": inJob(func(w *forkjoin.Worker, n int, body func(int)) {
		var split func(w *forkjoin.Worker, indexes []int)
		split = func(w *forkjoin.Worker, is []int) {
			if len(is) == 1 {
				body(is[0])
			} else {
				forkjoin.Both(w, split, is[:len(is)/2], is[len(is)/2:])
			}
		}
		split(w, slices.Collect(upTo(n)))
	}),
	"Do": inJob(func(w *forkjoin.Worker, n int, body func(int)) {
		var fs []func(*forkjoin.Worker)
		for i := range n {
			fs = append(fs, func(*forkjoin.Worker) { body(i) })
		}
		forkjoin.Do(w, fs...)
	}),
	"Scope": inJob(func(w *forkjoin.Worker, n int, body func(int)) {
		_ = forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
			for i := range n {
				g.Go(w, func(*forkjoin.Worker) error { body(i); return nil })
			}
			return nil
		})
	}),
	"Range": inJob(func(w *forkjoin.Worker, n int, body func(int)) {
		forkjoin.Range(w, n, func(_ *forkjoin.Worker, lo, hi int) { eachOf(body)(lo, hi) })
	}),
	"For": func(n int, body func(int), on forkjoin.Option) { forkjoin.For(n, eachOf(body), on) },
	"Map": func(n int, body func(int), on forkjoin.Option) {
		forkjoin.Map(slices.Collect(upTo(n)), func(i int) int { body(i); return i }, on)
	},
	"Filter": func(n int, body func(int), on forkjoin.Option) {
		forkjoin.Filter(slices.Collect(upTo(n)), func(i int) bool { body(i); return true }, on)
	},
	"IndexFunc": func(n int, body func(int), on forkjoin.Option) {
		forkjoin.IndexFunc(slices.Collect(upTo(n)), func(i int) bool { body(i); return false }, on)
	},
	"Reduce": func(n int, body func(int), on forkjoin.Option) {
		forkjoin.Reduce(n, func(lo, hi int) int { eachOf(body)(lo, hi); return 0 }, plus, on)
	},
	"Fold": func(n int, body func(int), on forkjoin.Option) {
		forkjoin.Fold(n, func() int { return 0 }, func(_, lo, hi int) int { eachOf(body)(lo, hi); return 0 }, plus, on)
	},
	"ForEach": func(n int, body func(int), on forkjoin.Option) {
		_ = forkjoin.ForEach(context.Background(), make([]int, n), func(_ context.Context, i, _ int) error { body(i); return nil }, on)
	},
	"MapErr": func(n int, body func(int), on forkjoin.Option) {
		_, _ = forkjoin.MapErr(context.Background(), slices.Collect(upTo(n)), func(_ context.Context, i int) (int, error) { body(i); return i, nil }, on)
	},
	"Stream": func(n int, body func(int), on forkjoin.Option) {
		forkjoin.Stream(context.Background(), upTo(n), func(_ context.Context, i int) (int, error) { body(i); return i, nil }, on)(
			func(int, error) bool { return true })
	},
}

func inJob(f func(*forkjoin.Worker, int, func(int))) func(int, func(int), forkjoin.Option) {
	return func(n int, body func(int), on forkjoin.Option) {
		_ = forkjoin.Run(context.Background(), func(w *forkjoin.Worker) error { f(w, n, body); return nil }, on)
	}
}

func eachOf(body func(int)) func(lo, hi int) {
	return func(lo, hi int) {
		for i := lo; i < hi; i++ {
			body(i)
		}
	}
}

func plus(a, b int) int { return a + b }

// eachConstruct runs test for every construct, in a synctest bubble.
func eachConstruct(t *testing.T, test func(t *testing.T, construct func(int, func(int), forkjoin.Option))) {
	for name, construct := range constructs {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, construct) }) })
	}
}

//go:noinline
func explode() { panic(errBoom) }

func TestAPanicReachesTheCallerWrappedOnceWithItsStack(t *testing.T) {
	eachConstruct(t, func(t *testing.T, construct func(int, func(int), forkjoin.Option)) {
		for _, workers := range []int{1, 4} {
			on := onPool(t, workers)
			for _, n := range []int{1, 2, 50} {
				for _, bad := range []int{0, n - 1} {
					caught := panicOf(t, func() {
						construct(n, func(i int) {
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
			construct(workers, func(int) { meet() }, on) // the pool still has every worker
		}
	})
}

func TestNoCallUnwindsWhileItsTasksRun(t *testing.T) {
	eachConstruct(t, func(t *testing.T, construct func(int, func(int), forkjoin.Option)) {
		on := onPool(t, 4)
		for bad := range 4 {
			var finished atomic.Int64
			failBy := func(end func()) func() {
				meet := rendezvous(4)
				return func() {
					construct(4, func(i int) {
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
	eachConstruct(t, func(t *testing.T, construct func(int, func(int), forkjoin.Option)) {
		if t.Name() == "TestLoopsStopEarlyOnAPanic/Both" {
			t.Skip("a stolen half of a join runs to its end")
		}
		var started atomic.Int64
		require.NotNil(t, panicOf(t, func() {
			construct(2000, func(int) {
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
