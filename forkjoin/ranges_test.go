package forkjoin_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
)

// rangeLoops are the loops whose bodies get a range.
var rangeLoops = map[string]func(n int, body func(lo, hi int), on forkjoin.Option){
	"For": func(n int, body func(lo, hi int), on forkjoin.Option) { forkjoin.For(n, body, on) },
	"Range": func(n int, body func(lo, hi int), on forkjoin.Option) {
		inJob(func(w *forkjoin.Worker, n int, _ func(int)) {
			forkjoin.Range(w, n, func(_ *forkjoin.Worker, lo, hi int) { body(lo, hi) })
		})(n, nil, on)
	},
	"Fold": func(n int, body func(lo, hi int), on forkjoin.Option) {
		forkjoin.Fold(n, func() int { return 0 }, func(_, lo, hi int) int { body(lo, hi); return 0 }, plus, on)
	},
}

// Bodies sleep for their set-up, so the bubble's clock counts the ranges.
func TestRangesGrowToPayForTheirSetUp(t *testing.T) {
	for name, loop := range rangeLoops {
		for _, workers := range []int{1, 2, 4, 8} {
			for _, setUp := range []time.Duration{100, time.Microsecond, 10 * time.Microsecond, 100 * time.Microsecond} {
				for _, n := range []int{10, 100, 3000, 100_000, 10_000_000} {
					for _, perItem := range []time.Duration{1, 50, 3 * time.Microsecond} {
						work := time.Duration(n) * perItem
						if work > 20*ms && setUp < 100*time.Microsecond || work > time.Second {
							continue // too many sleeps
						}
						synctest.Test(t, func(t *testing.T) {
							what := fmt.Sprintf("%s on %d: %v + %d × %v", name, workers, setUp, n, perItem)
							run := func() time.Duration {
								return elapsed(func() {
									loop(n, func(lo, hi int) { time.Sleep(setUp + time.Duration(hi-lo)*perItem) }, onPool(t, workers))
								})
							}
							took := run()
							require.LessOrEqual(t, took, (setUp+work)*5/4+10*setUp+3*time.Microsecond, what)
							if work < 500*setUp {
								return
							}
							// Helpers that arrive together can cut the loop unevenly, which costs eight of them a few percent.
							bound := (setUp + time.Duration((n+workers-1)/workers)*perItem) * 100 / 85
							for retries := 5; workers == 8 && took > bound && retries > 0; retries-- {
								require.LessOrEqual(t, took, bound*115/100, what)
								took = run()
							}
							require.LessOrEqual(t, took, bound, what)
						})
					}
				}
			}
		}
	}
}

func TestUnevenSlowItemsAreNotTakenForASetUp(t *testing.T) {
	const workers, n = 4, 200
	for seed := range uint64(20) {
		random, costs, total := rand.New(rand.NewPCG(seed, 0)), make([]time.Duration, n), time.Duration(0)
		for i := range costs {
			costs[i] = time.Duration(random.ExpFloat64() * float64(ms))
			total += costs[i]
		}
		synctest.Test(t, func(t *testing.T) {
			took := elapsed(func() { constructs["For"](n, func(i int) { time.Sleep(costs[i]) }, onPool(t, workers)) })
			require.LessOrEqual(t, took, total/workers+2*slices.Max(costs), "seed %d", seed)
		})
	}
}

func TestACostlyBandAnywhereIsShared(t *testing.T) {
	const workers = 8
	for _, n := range []int{1000, 40_000, 1_000_000} {
		for percent := 0; percent < 100; percent += 11 {
			synctest.Test(t, func(t *testing.T) {
				from, to := n*percent/100, n*(percent+1)/100
				took := elapsed(func() {
					forkjoin.For(n, func(lo, hi int) {
						time.Sleep(time.Duration(max(0, min(hi, to)-max(lo, from))) * ms)
					}, onPool(t, workers))
				})
				require.LessOrEqual(t, took, 2*time.Duration(to-from)*ms/workers, "%d items, from %d%%", n, percent)
			})
		}
	}
}

func TestItemLoopsGiveWorkAwayAfterAnyItem(t *testing.T) {
	for _, loop := range []string{"Map", "Filter", "ForEach", "MapErr", "IndexFunc"} {
		for _, n := range []int{64, 1000, 100_000} {
			for _, from := range []int{0, 5, n * 3 / 7, n - 8} {
				synctest.Test(t, func(t *testing.T) {
					took := elapsed(func() {
						constructs[loop](n, func(i int) {
							if from <= i && i < from+8 {
								time.Sleep(20 * ms)
							}
						}, onPool(t, 8))
					})
					require.LessOrEqual(t, took, 42*ms, "%s of %d, from %d", loop, n, from)
				})
			}
		}
	}
}

func TestADeepSpineSharesItsLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const depth = 3000
		var walk func(*forkjoin.Worker, int)
		walk = func(w *forkjoin.Worker, n int) {
			if n > 0 {
				forkjoin.Both(w, walk, n-1, -1)
			} else if n < 0 {
				time.Sleep(ms)
			}
		}
		require.Equal(t, depth*ms/2, elapsed(func() { mustRun(t, func(w *forkjoin.Worker) { walk(w, depth) }, onPool(t, 2)) }))
	})
}

func TestForWithGivesEachWorkerAStateOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var made atomic.Int64
		runs := make([]int, 500)
		newState := func() *atomic.Bool { made.Add(1); return new(atomic.Bool) }
		require.NoError(t, forkjoin.ForWith(t.Context(), len(runs), newState, func(_ context.Context, inUse *atomic.Bool, lo, hi int) error {
			if inUse.Swap(true) {
				return errBoom
			}
			defer inUse.Store(false)
			eachOf(func(i int) { runs[i]++; time.Sleep(ms) })(lo, hi)
			return nil
		}, onPool(t, 5)))
		requireAll(t, runs, 1)
		require.EqualValues(t, 5, made.Load())
		require.NoError(t, forkjoin.ForWith(t.Context(), 0, newState, nil))
		require.EqualValues(t, 5, made.Load(), "no items need no state")
	})
}

func TestForWithStopsAtTheFirstErrorAndCancelsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int64
		err := forkjoin.ForWith(t.Context(), 1000, func() int { return 0 }, func(ctx context.Context, _, _, _ int) error {
			if started.Add(1) == 4 {
				return errBoom
			}
			<-ctx.Done()
			return ctx.Err()
		}, onPool(t, 4))
		require.Equal(t, errBoom, err)
		require.EqualValues(t, 4, started.Load())
	})
}

func TestColdFirstRangesDoNotHideABand(t *testing.T) {
	const n, perItem, cold = 100_000, 3 * time.Nanosecond, 350 * time.Nanosecond
	for _, from := range []int{17_000, 31_500, 62_000, 78_200, 99_000} {
		synctest.Test(t, func(t *testing.T) {
			var ranges atomic.Int64
			took := elapsed(func() {
				forkjoin.For(n, func(lo, hi int) {
					if ranges.Add(1) <= 6 {
						time.Sleep(cold)
					}
					time.Sleep(time.Duration(hi-lo)*perItem + time.Duration(max(0, min(hi, from+n/100)-max(lo, from)))*ms)
				}, onPool(t, 2))
			})
			require.Less(t, took, n/100*ms*3/4, "from %d", from)
		})
	}
}
