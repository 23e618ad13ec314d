package keyed_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/keyed"
)

type item = *[2]int

// A call makes one of the calls that group, select or collect. It passes elements
// to visit from one of the functions that the call is given.
type call func(xs []item, visit func(item), opts ...forkjoin.Option)

func number(x item) int       { return x[0] }
func lastDigit(x item) int    { return x[0] % 10 }
func firstOf(a, _ item) item  { return a }
func items(n int) (xs []item) { return generate(n, func(i int) item { return &[2]int{i * 7919 % n} }) }

func visiting[R any](visit func(item), f func(item) R) func(item) R {
	return func(x item) R { visit(x); return f(x) }
}

func comparing(visit func(item)) func(a, b item) int {
	return func(a, b item) int { visit(a); return a[0] - b[0] }
}

var calls = map[string]call{
	"Reduce's key": func(xs []item, visit func(item), opts ...forkjoin.Option) {
		keyed.Reduce(xs, visiting(visit, itself), itself, firstOf, opts...)
	},
	"Reduce's value": func(xs []item, visit func(item), opts ...forkjoin.Option) {
		keyed.Reduce(xs, lastDigit, visiting(visit, itself), firstOf, opts...)
	},
	"Reduce's combine": func(xs []item, visit func(item), opts ...forkjoin.Option) {
		keyed.Reduce(xs, func(item) bool { return true }, itself, func(a, b item) item { visit(b); return a }, append(opts, forkjoin.Grain(len(xs)/20))...)
	},
	"Count": func(xs []item, visit func(item), opts ...forkjoin.Option) {
		keyed.Count(xs, visiting(visit, number), opts...)
	},
	"Group": func(xs []item, visit func(item), opts ...forkjoin.Option) {
		keyed.Group(xs, visiting(visit, lastDigit), opts...)
	},
	"Match's keyA": func(xs []item, visit func(item), opts ...forkjoin.Option) {
		keyed.Match(xs, xs[:3], visiting(visit, number), number, firstOf, opts...)
	},
	"Match's keyB": func(xs []item, visit func(item), opts ...forkjoin.Option) {
		keyed.Match(xs[:3], xs, number, visiting(visit, number), firstOf, opts...)
	},
	"Match's pair": func(xs []item, visit func(item), opts ...forkjoin.Option) {
		same := func(item) bool { return true }
		keyed.Match(xs[:1], xs, same, same, func(_, b item) item { visit(b); return b }, opts...)
	},
	"Collect": func(xs []item, visit func(item), opts ...forkjoin.Option) {
		forkjoin.Collect(len(xs), func(dst []item, lo, hi int) []item {
			for _, x := range xs[lo:hi] {
				dst = append(dst, visiting(visit, itself)(x))
			}
			return dst
		}, opts...)
	},
	"Partition": func(xs []item, visit func(item), opts ...forkjoin.Option) {
		forkjoin.Partition(xs, visiting(visit, func(x item) bool { return x[0]%2 == 0 }), opts...)
	},
	"SelectFunc": func(xs []item, visit func(item), opts ...forkjoin.Option) {
		forkjoin.SelectFunc(xs, len(xs)/2, comparing(visit), opts...)
	},
	"TopK": func(xs []item, visit func(item), opts ...forkjoin.Option) {
		forkjoin.TopK(xs, 5, comparing(visit), opts...)
	},
}

// eachCall runs test in a synctest bubble, which also fails it if a goroutine is left.
func eachCall(t *testing.T, test func(t *testing.T, run call)) {
	for name, run := range calls {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, run) }) })
	}
}

// A sleeper is a slow visit, which notes how many of its kind run at once.
type sleeper struct {
	mu                sync.Mutex
	now, most, visits int
}

func (s *sleeper) visit(item) {
	s.mu.Lock()
	s.now, s.visits = s.now+1, s.visits+1
	s.most = max(s.most, s.now)
	s.mu.Unlock()
	time.Sleep(time.Millisecond)
	s.mu.Lock()
	s.now--
	s.mu.Unlock()
}

// width returns the most workers that a call over slow items had at once.
func width(run call, opts ...forkjoin.Option) int {
	var s sleeper
	run(items(600), s.visit, opts...)
	return s.most
}

func TestSlowCallsOverAShortInputUseAllTheWorkersTheyMayAndNoMore(t *testing.T) {
	eachCall(t, func(t *testing.T, run call) {
		require.Equal(t, 1, width(run, onPool(t, 1)))
		require.Equal(t, 5, width(run, onPool(t, 5)))
		require.Equal(t, 3, width(run, onPool(t, 8), forkjoin.Limit(3)))
		require.Equal(t, 1, width(run, forkjoin.Limit(1)))
	})
}

func TestASlowBandInOneOfManyBlocksIsSharedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s sleeper
		keyed.Count(generate(100_000, itself[int]), func(i int) int {
			if 51_000 < i && i < 52_000 {
				s.visit(nil)
			}
			return i % 10
		}, forkjoin.Grain(5000), onPool(t, 4))
		require.Equal(t, 4, s.most)
	})
}

func TestACallInAJobUsesItsPoolAndFinishesThoughTheJobHasFailed(t *testing.T) {
	eachCall(t, func(t *testing.T, run call) {
		require.ErrorIs(t, forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error {
			w.Fail(context.Canceled)
			require.Equal(t, 3, width(run, forkjoin.In(w), onPool(t, 7)))
			require.Equal(t, 2, width(run, forkjoin.In(w), forkjoin.Limit(2)))
			return nil
		}, onPool(t, 3)), context.Canceled)
	})
}

func TestResultsAreWholeInAJobThatHasFailed(t *testing.T) {
	xs := rand.New(rand.NewPCG(1, 1)).Perm(140_000)
	subtract := func(a, b int) int { return a - b }
	require.Error(t, forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error {
		w.Fail(context.Canceled)
		agreeWithAMap(t, xs[:70_000], forkjoin.In(w))
		requireSame(t, generate(20_000, itself[int]), forkjoin.TopK(xs, 20_000, subtract, forkjoin.In(w)), "TopK")
		require.Equal(t, 70_000, forkjoin.Select(xs, 70_000, forkjoin.In(w)))
		require.Equal(t, 999, forkjoin.SelectFunc(xs, 999, subtract, forkjoin.In(w)))
		return nil
	}))
}

// failing returns a visit that calls fail once, a third of the way through n items.
func failing(n int, visits *atomic.Int64, fail func()) func(item) {
	return func(item) {
		if visits.Add(1) == int64(n/3) {
			fail()
		}
	}
}

func TestAPanicOrGoexitEndsTheCallerOnceNothingRuns(t *testing.T) {
	errBoom := errors.New("boom")
	eachCall(t, func(t *testing.T, run call) {
		for _, n := range []int{60, 70_000} {
			var visits atomic.Int64
			xs, on := items(n), onPool(t, 4)
			require.Equal(t, errBoom, panicOf(t, func() { run(xs, failing(n, &visits, func() { panic(errBoom) }), on) }).Value)
			seen := visits.Load()
			synctest.Wait()
			require.Equal(t, seen, visits.Swap(0))

			var caller sync.WaitGroup
			caller.Go(func() {
				run(xs, failing(n, &visits, runtime.Goexit), on)
				t.Error("the call returned after Goexit")
			})
			caller.Wait()
		}
	})
}

func TestAPanicStopsTheOtherBlocksEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var visits atomic.Int64
		caught := panicOf(t, func() {
			keyed.Count(generate(1<<18, itself[int]), func(i int) int {
				if time.Sleep(time.Millisecond); i == 0 {
					panic("boom")
				}
				visits.Add(1)
				return i
			}, onPool(t, 4))
		})
		require.Equal(t, "boom", caught.Value)
		require.Less(t, visits.Load(), int64(5000))
	})
}

func TestAFinishedCallKeepsNoElement(t *testing.T) {
	for name, run := range calls {
		var watched []weak.Pointer[[2]int]
		synctest.Test(t, func(t *testing.T) {
			xs := items(66_000)
			watched = generate(33, func(i int) weak.Pointer[[2]int] { return weak.Make(xs[2000*i]) })
			run(xs, func(item) {})
		})
		runtime.GC() // only once, since a second cycle would empty the scheduler's caches
		for _, x := range watched {
			require.Nil(t, x.Value(), name)
		}
	}
}

func TestMemoryFollowsTheKeysWhenTheyAreFew(t *testing.T) {
	xs, on := generate(1<<20, func(i int) int32 { return int32(i % 1000) }), onPool(t, 1)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	keyed.Reduce(xs, itself, itself, func(a, b int32) int32 { return a + b }, on)
	keyed.Count(xs, itself, on)
	keyed.Distinct(xs, on)
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(xs)), "a byte an element, for all three")
}
