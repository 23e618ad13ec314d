package graph_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/graph"
	"github.com/magpie/magpie/internal/check/seeded"
)

// get asks for one key, in a job of its own.
func get[K comparable, V any](ctx context.Context, m *graph.Memo[K, V], key K, opts ...forkjoin.Option) (value V, err error) {
	err = forkjoin.Run(ctx, func(w *forkjoin.Worker) (err error) {
		value, err = m.Get(w, key)
		return err
	}, opts...)
	return value, err
}

// fanOuts are the ways in which a function may call f(w, i) for each i below n.
var fanOuts = []func(w *forkjoin.Worker, n int, f func(*forkjoin.Worker, int)){
	func(w *forkjoin.Worker, n int, f func(*forkjoin.Worker, int)) {
		for i := range n {
			f(w, i)
		}
	},
	func(w *forkjoin.Worker, n int, f func(*forkjoin.Worker, int)) {
		var indexes []int
		for i := range n {
			indexes = append(indexes, i)
		}
		forkjoin.Each(w, f, indexes)
	},
	func(w *forkjoin.Worker, n int, f func(*forkjoin.Worker, int)) {
		forkjoin.Range(w, n, func(w *forkjoin.Worker, i, _ int) { f(w, i) }, forkjoin.Grain(1))
	},
	func(w *forkjoin.Worker, n int, f func(*forkjoin.Worker, int)) {
		g, _ := make(plan, n).build()
		w.Fail(g.Run(w.Context(), func(w *forkjoin.Worker, i int) error { f(w, i); return nil }, forkjoin.In(w)))
	},
	func(w *forkjoin.Worker, n int, f func(*forkjoin.Worker, int)) { // in a job of its own
		g, _ := make(plan, n).build()
		w.Fail(g.Run(context.Background(), func(w *forkjoin.Worker, i int) error { f(w, i); return nil }))
	},
}

// memoize gets every node of p from a Memo of its digests, from many tasks at once.
// Sleeps make the tasks overlap. It returns each node's value and error.
func memoize(t *rapid.T, p plan) (values []uint64, errs []error) {
	ways := rapid.SliceOfN(rapid.IntRange(0, len(fanOuts)-1), len(p)+1, len(p)+1).Draw(t, "ways")
	naps, workers := drawCosts(t, len(p)), rapid.SampledFrom([]int{1, 2, 8}).Draw(t, "workers")
	values, errs = make([]uint64, len(p)), make([]error, len(p))
	calls := make([]atomic.Int32, len(p))
	rapid.SyncTest(t, func(t *rapid.T) {
		var m *graph.Memo[int, uint64]
		m = graph.NewMemo(func(w *forkjoin.Worker, node int) (uint64, error) {
			calls[node].Add(1)
			time.Sleep(time.Duration(naps[node]) * time.Millisecond)
			needs := p[node]
			got, failures := make([]uint64, len(needs)), make([]error, len(needs))
			fanOuts[ways[node]](w, len(needs), func(w *forkjoin.Worker, i int) { got[i], failures[i] = m.Get(w, needs[i]) })
			if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
				return 0, failures[i]
			}
			return p.digest(node, func(need int) uint64 { return got[slices.Index(needs, need)] }), nil
		})
		require.NoError(t, forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error {
			fanOuts[ways[len(p)]](w, len(p), func(w *forkjoin.Worker, i int) {
				node := len(p) - 1 - i
				values[node], errs[node] = m.Get(w, node)
			})
			return nil
		}, onPool(t, workers)))
	})
	for node := range calls {
		require.EqualValues(t, 1, calls[node].Load(), "calls for %d", node)
	}
	return values, errs
}

func TestMemoComputesEachKeyOnceAndFindsNoFalseCycle(t *testing.T) {
	seeded.CheckFew(t, 50, func(t *rapid.T) {
		p, order := drawPlan(t)
		values, errs := memoize(t, p)
		require.NoError(t, errors.Join(errs...))
		require.Equal(t, p.digests(order), values)
	})
}

func TestExactlyTheKeysThatReachACycleFailAndNameOne(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 30).Draw(t, "nodes")
		p := plan(rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, n-1), 0, 3), n, n).Draw(t, "plan"))
		sound := make([]bool, n)
		for range n {
			for node, needs := range p {
				sound[node] = !slices.ContainsFunc(needs, func(need int) bool { return !sound[need] })
			}
		}
		_, errs := memoize(t, p)
		for node, err := range errs {
			if sound[node] {
				require.NoError(t, err)
			} else {
				requireCycleOf(t, p, err)
			}
		}
	})
}

func TestAHalfMayWaitForAKeyDeepInsideTheOtherHalf(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m *graph.Memo[int, int]
		valueOf := func(w *forkjoin.Worker, key int) int {
			value, err := m.Get(w, key)
			assert.NoError(t, err)
			return value
		}
		m = graph.NewMemo(func(w *forkjoin.Worker, key int) (int, error) {
			if key < 3 {
				time.Sleep(time.Minute)
				return 1, nil
			}
			var near, far int
			forkjoin.Do(w,
				func(w *forkjoin.Worker) { near = valueOf(w, key-1) },
				func(w *forkjoin.Worker) { time.Sleep(time.Second); far = valueOf(w, key-3) })
			return near + far, nil
		})
		value, err := get(t.Context(), m, 12, onPool(t, 16))
		require.NoError(t, err)
		require.Equal(t, 60, value)
	})
}

func TestACycleThroughTwoJobsAndTwoMemosIsAnError(t *testing.T) {
	meet := rendezvous(2)
	var numbers *graph.Memo[int, int]
	words := graph.NewMemo(func(w *forkjoin.Worker, _ string) (int, error) { meet(); return numbers.Get(w, 1) })
	numbers = graph.NewMemo(func(w *forkjoin.Worker, _ int) (int, error) { meet(); return words.Get(w, "one") })
	var other sync.WaitGroup
	var otherErr error
	other.Go(func() { _, otherErr = get(t.Context(), numbers, 1) })
	_, err := get(t.Context(), words, "one")
	other.Wait()
	require.Equal(t, err, otherErr)
	require.Contains(t, []string{"graph: a cycle: 1 needs one needs 1", "graph: a cycle: one needs 1 needs one"}, err.Error())
}

func TestAWaiterCostsThePoolNoCore(t *testing.T) {
	// Key 0 ends only once the last task has run, and a thousand wait for it on two workers.
	const waiters = 1000
	synctest.Test(t, func(t *testing.T) {
		var arrived atomic.Int32
		all := make(chan struct{})
		m := graph.NewMemo(func(*forkjoin.Worker, int) (int, error) { <-all; return 7, nil })
		require.NoError(t, make(plan, waiters).graph(t).Run(t.Context(), func(w *forkjoin.Worker, _ int) error {
			if arrived.Add(1) == waiters {
				close(all)
			}
			value, err := m.Get(w, 0)
			assert.Equal(t, 7, value)
			return err
		}, onPool(t, 2)))
	})
}

// amongWaiters has several jobs ask at once for a key whose function ends with end,
// and one more ask afterwards. Each passes its Get to check.
func amongWaiters(t *testing.T, end func() error, check func(ask func() error)) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		m := graph.NewMemo(func(*forkjoin.Worker, int) (int, error) {
			calls++
			time.Sleep(time.Second)
			return 0, end()
		})
		ask := func() {
			check(func() error {
				_, err := get(t.Context(), m, 0)
				return err
			})
		}
		var jobs sync.WaitGroup
		for range 4 {
			jobs.Go(ask)
		}
		jobs.Wait()
		ask()
		require.Equal(t, 1, calls)
	})
}

func TestAnErrorPanicOrGoexitReachesAllWhoWait(t *testing.T) {
	amongWaiters(t, func() error { return errBoom }, func(ask func() error) { assert.Equal(t, errBoom, ask()) })
	amongWaiters(t, func() error { panic(errBoom) }, func(ask func() error) {
		caught := panicOf(t, func() { _ = ask() })
		assert.Equal(t, errBoom, caught.Value)
		assert.Contains(t, string(caught.Stack), "TestAnErrorPanicOrGoexitReachesAllWhoWait")
	})
	var told atomic.Int32
	amongWaiters(t, func() error { runtime.Goexit(); return nil }, func(ask func() error) {
		assert.ErrorContains(t, ask(), "Goexit")
		told.Add(1)
	})
	require.EqualValues(t, 4, told.Load())
}

func TestOneJobsEndNeitherHoldsItUpNorSpoilsAKeyForAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := graph.NewMemo(func(w *forkjoin.Worker, _ int) (int, error) {
			select {
			case <-w.Context().Done():
				return 0, w.Context().Err()
			case <-time.After(time.Minute):
				return 7, nil
			}
		})
		start := time.Now()
		var jobs sync.WaitGroup
		for _, patience := range []time.Duration{2 * time.Second, time.Second} { // one computes, and one waits
			jobs.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				_, err := get(ctx, m, 0)
				assert.Equal(t, context.DeadlineExceeded, err)
				assert.Equal(t, patience, time.Since(start))
			})
			synctest.Wait()
		}
		value, err := get(t.Context(), m, 0)
		require.NoError(t, err)
		require.Equal(t, 7, value)
		jobs.Wait()
	})
}

func TestAFailedJobComputesNoMoreKeys(t *testing.T) {
	m := graph.NewMemo(func(_ *forkjoin.Worker, key int) (int, error) { return key, nil })
	require.Equal(t, errBoom, forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error {
		_, _ = m.Get(w, 1)
		w.Fail(errBoom)
		_, err := m.Get(w, 1)
		assert.NoError(t, err)
		_, err = m.Get(w, 2)
		assert.Equal(t, errBoom, err)
		return nil
	}))
}

func TestARecursion100000KeysDeepWorksAndSoDoesAPanicAtItsBottom(t *testing.T) {
	const depth = 100_000
	var m *graph.Memo[int, int]
	m = graph.NewMemo(func(w *forkjoin.Worker, key int) (int, error) {
		switch key {
		case 0:
			return 0, nil
		case 2 * depth:
			panic(errBoom)
		}
		below, err := m.Get(w, key-1)
		return below + 1, err
	})
	value, err := get(t.Context(), m, depth)
	require.NoError(t, err)
	require.Equal(t, depth, value)
	require.Equal(t, errBoom, panicOf(t, func() { _, _ = get(t.Context(), m, 3*depth) }).Value)
}

func TestManyWorkersFillALargeMemoWithEachKeyOnce(t *testing.T) {
	const keys = 30_000
	var calls atomic.Int32
	m := graph.NewMemo(func(_ *forkjoin.Worker, key int) (int, error) { calls.Add(1); return -key, nil })
	var jobs sync.WaitGroup
	for _, stride := range []int{1, 7, 11, 13} {
		jobs.Go(func() {
			assert.NoError(t, make(plan, keys).graph(t).Run(t.Context(), func(w *forkjoin.Worker, i int) error {
				key := i * stride % keys
				value, err := m.Get(w, key)
				assert.Equal(t, -key, value)
				return err
			}, onPool(t, 4)))
		})
	}
	jobs.Wait()
	require.EqualValues(t, keys, calls.Load())
}

func TestMemoKeysAreEqualAsInAMap(t *testing.T) {
	calls := 0
	m := graph.NewMemo(func(*forkjoin.Worker, any) (int, error) { calls++; return calls, nil })
	var got []int
	for _, key := range []any{0.0, math.Copysign(0, -1), 0, math.NaN(), math.NaN(), nil, nil} {
		value, err := get(t.Context(), m, key)
		require.NoError(t, err)
		got = append(got, value)
	}
	require.Equal(t, []int{1, 1, 2, 3, 4, 5, 5}, got)
	require.ErrorContains(t, panicOf(t, func() { _, _ = get(t.Context(), m, any([]int{})) }), "unhashable")
}

// A Memo cannot see such a wait, so only the end of the job can break the cycle.
func TestACycleThroughAGoroutineOrAFutureEndsWithTheJobsContext(t *testing.T) {
	type ask = func(*forkjoin.Worker) (int, error)
	for name, indirectly := range map[string]func(context.Context, ask) (int, error){
		"goroutine": func(ctx context.Context, ask ask) (value int, err error) {
			var other sync.WaitGroup
			other.Go(func() {
				err = forkjoin.Run(ctx, func(w *forkjoin.Worker) (err error) {
					value, err = ask(w)
					return err
				})
			})
			other.Wait()
			return value, err
		},
		"future": func(ctx context.Context, ask ask) (int, error) {
			result, err := forkjoin.Async(ctx, ask)
			if err != nil {
				return 0, err
			}
			return result.Get(ctx)
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			cyclic := true
			var m *graph.Memo[int, int]
			m = graph.NewMemo(func(w *forkjoin.Worker, key int) (int, error) {
				if !cyclic {
					return 7, nil
				}
				return indirectly(w.Context(), func(w *forkjoin.Worker) (int, error) { return m.Get(w, 1-key) })
			})
			ctx, cancel := context.WithCancel(t.Context())
			start := time.Now()
			time.AfterFunc(time.Hour, cancel)
			_, err := get(ctx, m, 0)
			require.ErrorIs(t, err, context.Canceled, name)
			require.Equal(t, time.Hour, time.Since(start), name)

			synctest.Wait()
			cyclic = false
			for key := range 2 {
				value, err := get(t.Context(), m, key)
				require.NoError(t, err, name)
				require.Equal(t, 7, value, name)
			}
		})
	}
}
