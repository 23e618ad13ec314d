package forkjoin_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/sortinput"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// A toll makes each call sleep, on a bubble's clock, and counts them.
type toll struct{ calls atomic.Int64 }

func (c *toll) pay() {
	c.calls.Add(1)
	time.Sleep(time.Second)
}

// overlap returns how many calls were under way at a time, on average, during sort.
func (c *toll) overlap(sort func()) float64 {
	c.calls.Store(0)
	start := time.Now()
	sort()
	return float64(c.calls.Load()) / time.Since(start).Seconds()
}

func byHashOfKey(a, b sortinput.Pair) int { return cmp.Compare(a.Key*0x9e37%101, b.Key*0x9e37%101) }

func TestCostlyComparatorIsSharedOnAShortSlice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c toll
		compare := func(a, b sortinput.Pair) int { c.pay(); return byHashOfKey(a, b) }
		xs := sortinput.Pairs()[0].Make(1000, 1)
		want := slices.SortedStableFunc(slices.Values(xs), byHashOfKey)
		require.Greater(t, c.overlap(func() { forkjoin.SortStableFunc(xs, compare, onPool(t, 4)) }), 2.5)
		require.Equal(t, want, xs)
	})
}

func TestCostlyComparatorSortsEveryShape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, shape := range sortinput.Pairs() {
			for _, n := range []int{sortkit.TimedMin, 200} {
				requireFuncSorts(t, shape.Make(n, 1), placeOfPair, slowly(sortinput.ComparePairs), onPool(t, 3))
			}
		}
	})
}

func TestCheapFunctionsOnAShortSliceStartNoJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, xs := poolOf(t, 4), sortinput.Pairs()[0].Make(5000, 1)
		forkjoin.SortFunc(xs, byHashOfKey, forkjoin.On(pool))
		forkjoin.SortByKey(xs, func(p sortinput.Pair) uint64 { return p.Key }, forkjoin.On(pool))
		require.Zero(t, pool.Stats().Jobs)
	})
}

func TestCostlyKeysAreSharedOnAShortSlice(t *testing.T) {
	t.Run("number", inBubble(func(t *testing.T) { costlyKeysAreShared(t, func(i int) int { return i % 7 }) }))
	t.Run("string", inBubble(func(t *testing.T) { costlyKeysAreShared(t, func(i int) string { return fmt.Sprint(i % 7) }) }))
}

func costlyKeysAreShared[K cmp.Ordered](t *testing.T, key func(int) K) {
	for _, n := range []int{400, sortkit.MaxWords + 1} {
		var c toll
		xs := indexesBelow(n)
		require.Greater(t, c.overlap(func() {
			forkjoin.SortByKey(xs, func(i int) K { c.pay(); return key(i) }, onPool(t, 4))
		}), 3.0)
		require.EqualValues(t, n, c.calls.Load())
		requireStableOrder(t, xs, n, func(i, j int) int { return cmp.Compare(key(i), key(j)) })

		xs = indexesBelow(n)
		ctx, cancel := context.WithTimeout(t.Context(), 30500*time.Millisecond)
		c.calls.Store(0)
		err := forkjoin.SortByKeyContext(ctx, xs, func(i int) K { c.pay(); return key(i) }, onPool(t, 4))
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.LessOrEqual(t, c.calls.Load(), int64(4*31), "four workers start a call each second until the deadline")
		require.Equal(t, indexesBelow(n), xs)
	}
}

func TestCancellationStopsACostlySortOfAShortSlice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c toll
		xs := sortinput.Pairs()[0].Make(2000, 1)
		ctx, cancel := context.WithTimeout(t.Context(), 1000*time.Second)
		defer cancel()
		err := forkjoin.SortFuncContext(ctx, xs, func(a, b sortinput.Pair) int { c.pay(); return byHashOfKey(a, b) }, onPool(t, 1))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Less(t, c.calls.Load(), int64(1400))
		requirePermutation(t, xs, placeOfPair)
	})
}
