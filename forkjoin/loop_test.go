package forkjoin_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/seeded"
)

// An affine map composes associatively but does not commute, so it shows any change of order.
type affine struct{ times, plus uint32 }

func compose(f, g affine) affine { return affine{f.times * g.times, f.plus*g.times + g.plus} }

func TestLoopsAgreeWithPlainLoops(t *testing.T) {
	seeded.Check(t, func(rt *rapid.T) {
		n := max(0, rapid.SampledFrom([]int{1, 4, 64, 128, 512, 1024, 4096, 1 << 14}).Draw(rt, "near")+rapid.IntRange(-2, 2).Draw(rt, "off"))
		opts := []forkjoin.Option{
			onPool(t, rapid.SampledFrom([]int{1, 2, 3, 16}).Draw(rt, "workers")),
			forkjoin.Grain(rapid.SampledFrom([]int{0, 0, 0, 3, 100, math.MaxInt}).Draw(rt, "grain")),
		}
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		rarity := rapid.SampledFrom([]uint32{1, 2, 100, 1 << 30}).Draw(rt, "rarity")
		rare := func(x affine) bool { return x.plus%rarity == 0 }

		xs, squares, prefixes := make([]affine, n), make([]affine, n), make([]affine, n)
		total, kept, histogram := affine{1, 0}, []affine{}, [4]int{}
		for i := range xs {
			x := affine{random.Uint32() | 1, random.Uint32()}
			total = compose(total, x)
			xs[i], squares[i], prefixes[i] = x, compose(x, x), total
			if histogram[x.plus%4]++; rare(x) {
				kept = append(kept, x)
			}
		}

		runs := make([]int, n)
		forkjoin.For(n, eachOf(func(i int) { runs[i]++ }), opts...)
		require.NoError(rt, forkjoin.ForEach(t.Context(), xs, func(_ context.Context, i int, x affine) error {
			if x == xs[i] {
				runs[i]++
			}
			return nil
		}, opts...))
		require.True(rt, slices.Equal(slices.Repeat([]int{2}, n), runs), "For and ForEach")

		require.True(rt, slices.Equal(squares, forkjoin.Map(xs, func(x affine) affine { return compose(x, x) }, opts...)), "Map")
		mapped, err := forkjoin.MapErr(t.Context(), xs, func(_ context.Context, x affine) (affine, error) { return compose(x, x), nil }, opts...)
		require.NoError(rt, err)
		require.True(rt, slices.Equal(squares, mapped), "MapErr")
		require.True(rt, slices.Equal(kept, forkjoin.Filter(xs, rare, opts...)), "Filter")
		require.Equal(rt, slices.IndexFunc(xs, rare), forkjoin.IndexFunc(xs, rare, opts...))
		require.Equal(rt, total, forkjoin.Reduce(n, func(lo, hi int) affine {
			part := affine{1, 0}
			for _, x := range xs[lo:hi] {
				part = compose(part, x)
			}
			return part
		}, compose, opts...))
		require.Equal(rt, histogram, forkjoin.Fold(n, func() (h [4]int) { return h }, func(h [4]int, lo, hi int) [4]int {
			for _, x := range xs[lo:hi] {
				h[x.plus%4]++
			}
			return h
		}, func(a, b [4]int) [4]int { return [4]int{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]} }, opts...))
		forkjoin.Scan(xs, compose, opts...)
		require.True(rt, slices.Equal(prefixes, xs), "Scan")
	})
}

func TestRangesAreNeverEmptyAndCoverHugeLoops(t *testing.T) {
	for _, n := range []int{65, 100, 1000, math.MaxInt32, min(math.MaxInt, 5<<30+7)} {
		var covered atomic.Int64
		size := func(lo, hi int) int {
			if lo >= hi {
				panic("empty range")
			}
			return hi - lo
		}
		forkjoin.For(n, func(lo, hi int) { covered.Add(int64(size(lo, hi))) }, onPool(t, 2))
		require.EqualValues(t, n, covered.Load())
		require.Equal(t, n, forkjoin.Reduce(n, size, plus, onPool(t, 2)))

		var states atomic.Int64
		newState := func() int { states.Add(1); return 0 }
		require.Equal(t, n, forkjoin.Fold(n, newState, func(sum, lo, hi int) int { return sum + size(lo, hi) }, plus, onPool(t, 2)))
		require.LessOrEqual(t, states.Load(), int64(2))

		next := 0
		for _, r := range forkjoin.Collect(n, func(dst [][2]int, lo, hi int) [][2]int { return append(dst, [2]int{lo, hi}) }, onPool(t, 2)) {
			require.Equal(t, next, r[0])
			next = r[1]
		}
		require.Equal(t, n, next)
	}
	forkjoin.For(-1, func(_, _ int) { t.Error("called with nothing to do") })
}

func TestGrainSetsTheSizeOfRanges(t *testing.T) {
	ends := make([]int, 10)
	forkjoin.For(10, func(lo, hi int) { ends[lo] = hi }, forkjoin.Grain(4), onPool(t, 2))
	require.Equal(t, []int{4, 0, 0, 0, 8, 0, 0, 0, 10, 0}, ends)
	require.PanicsWithValue(t, "forkjoin: Grain(-1): want 0 or more", func() { forkjoin.Grain(-1) })
}

func TestReduceAndScanGiveTheSameBitsAtEveryWidth(t *testing.T) {
	xs, random := make([]float64, 30_011), rand.New(rand.NewPCG(1, 2))
	for i := range xs {
		xs[i] = math.Ldexp(random.NormFloat64(), random.IntN(40))
	}
	add := func(a, b float64) float64 { return a + b }
	results := func(opts ...forkjoin.Option) []float64 {
		scanned := slices.Clone(xs)
		forkjoin.Scan(scanned, add, opts...)
		return append(scanned, forkjoin.Reduce(len(xs), func(lo, hi int) (sum float64) {
			time.Sleep(time.Duration(lo%7) * time.Millisecond)
			for _, x := range xs[lo:hi] {
				sum += x
			}
			return sum
		}, add, opts...))
	}
	synctest.Test(t, func(t *testing.T) {
		for _, grain := range []forkjoin.Option{{}, forkjoin.Grain(77)} {
			want := results(grain, onPool(t, 1))
			for _, workers := range []int{2, 3, 7, 64} {
				require.True(t, slices.Equal(want, results(grain, onPool(t, workers))), "%d workers", workers)
			}
		}
	})
}

func TestALoopOverPItemsThatWaitForEachOtherFinishes(t *testing.T) {
	eachConstruct(t, func(t *testing.T, run construct) {
		for _, workers := range []int{2, 3, 6, 16} {
			meet := rendezvous(workers)
			run(workers, func(int) { meet() }, onPool(t, workers))
		}
	})
}

// The times here are a synctest bubble's, so they measure the split and not the machine.
func TestLoopsBalanceWithNoGrain(t *testing.T) {
	for name, c := range map[string]struct{ workers, n, costlyFrom, costlyTo int }{
		"eight slow items":        {8, 8, 0, 8},
		"cost in the last 1%":     {4, 100_000, 99_000, 100_000},
		"cost in the first 1%":    {4, 100_000, 0, 1000},
		"cost in the middle 5%":   {2, 100_000, 30_000, 35_000},
		"even cost on 64 workers": {64, 3000, 0, 3000},
	} {
		for _, loop := range []string{"For", "Reduce", "ForEach"} {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				constructs[loop](c.n, func(i int) {
					if c.costlyFrom <= i && i < c.costlyTo {
						time.Sleep(time.Millisecond)
					}
				}, onPool(t, c.workers))
				ideal := time.Duration(c.costlyTo-c.costlyFrom) * time.Millisecond / time.Duration(c.workers)
				limit := ideal * 5 / 4
				if loop == "Reduce" && c.workers == 64 {
					// With four leaves a worker, the last to start may be the longest, of 18 items.
					limit = ideal + 18*time.Millisecond
				}
				require.LessOrEqual(t, time.Since(start), limit, "%s, %s", loop, name)
			})
		}
	}
}

func TestIndexFuncSkipsWorkAfterTheFirstMatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		require.Equal(t, 40, forkjoin.IndexFunc(slices.Collect(upTo(10_000)), func(x int) bool {
			calls.Add(1)
			time.Sleep(time.Duration(max(1, 50-x)) * time.Millisecond) // later matches come back sooner
			return x >= 40
		}, onPool(t, 4)))
		require.LessOrEqual(t, calls.Load(), int64(45))
	})
}

func TestFoldMakesAtMostOneStateAWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var made atomic.Int64
		total := forkjoin.Fold(1000, func() *int { made.Add(1); return new(int) }, func(sum *int, lo, hi int) *int {
			time.Sleep(time.Duration(1+lo%5) * time.Millisecond)
			*sum += hi - lo
			return sum
		}, func(a, b *int) *int { *a += *b; return a }, onPool(t, 5))
		require.Equal(t, 1000, *total)
		require.EqualValues(t, 5, made.Load())
	})
}

func TestForEachStopsAtTheFirstErrorAndCancelsTheRest(t *testing.T) {
	for name, end := range map[string]func() error{
		"error": func() error { return errBoom },
		"panic": func() error { panic(errBoom) },
	} {
		synctest.Test(t, func(t *testing.T) {
			var started atomic.Int64
			var err error
			func() {
				defer func() {
					if caught, ok := recover().(*forkjoin.PanicError); ok {
						err = caught
					}
				}()
				err = forkjoin.ForEach(t.Context(), make([]int, 1000), func(ctx context.Context, _, _ int) error {
					if started.Add(1) == 4 {
						return end()
					}
					<-ctx.Done()
					return ctx.Err()
				}, onPool(t, 4))
			}()
			require.ErrorIs(t, err, errBoom, name)
			require.EqualValues(t, 4, started.Load(), name)
		})
	}
}

func TestACancelledMapErrStartsNoMoreAndReturnsNoResults(t *testing.T) {
	for _, last := range []int{5, 999} {
		ctx, cancel := context.WithCancel(t.Context())
		calls := 0
		out, err := forkjoin.MapErr(ctx, slices.Collect(upTo(1000)), func(_ context.Context, x int) (int, error) {
			if calls++; x == last {
				cancel()
			}
			return x, nil
		}, onPool(t, 1))
		cancel()
		require.ErrorIs(t, err, context.Canceled)
		require.Nil(t, out)
		require.Equal(t, last+1, calls)
	}
}

func TestFoldMergesTheSmallerStateIntoTheLarger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, n = 7, 100
		var merges, backwards atomic.Int64
		total := forkjoin.Fold(n, func() int { return 0 }, func(count, lo, hi int) int {
			time.Sleep(time.Duration(1+lo*lo%13) * time.Second)
			return count + hi - lo
		}, func(a, b int) int {
			if merges.Add(1); a < b {
				backwards.Add(1)
			}
			return a + b
		}, onPool(t, workers))
		require.Equal(t, n, total)
		require.EqualValues(t, workers-1, merges.Load())
		require.Zero(t, backwards.Load())
	})
}
