package forkjoin_test

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/sortinput"
)

type pairOrder = func(a, b sortinput.Pair) int

// costlyLength is too short for a job, unless the comparator is costly.
const costlyLength = 150

// inBubble stops the clock, so that a function is costly only if it sleeps.
func inBubble(test func(*testing.T)) func(*testing.T) {
	return func(t *testing.T) { synctest.Test(t, test) }
}

func slowly[E any](compare func(a, b E) int) func(a, b E) int {
	return func(a, b E) int {
		time.Sleep(time.Millisecond)
		return compare(a, b)
	}
}

// eachComparatorSort runs test for both sorts, on inputs that take each of their paths.
func eachComparatorSort(t *testing.T, test func(t *testing.T, sort func(pairOrder))) {
	sorts := map[string]func([]sortinput.Pair, pairOrder, ...forkjoin.Option){
		"unstable": forkjoin.SortFunc[[]sortinput.Pair], "stable": forkjoin.SortStableFunc[[]sortinput.Pair],
	}
	for name, sort := range sorts {
		for _, shapeName := range []string{"uniform", "organ-pipe", "few-runs", "dominant95"} {
			shape, _ := sortinput.Find(sortinput.Pairs(), shapeName)
			for _, n := range []int{50, costlyLength, 3000, 10_000} {
				input := shape.Make(n, 1)
				t.Run(name+"/"+shapeName, inBubble(func(t *testing.T) {
					test(t, func(compare pairOrder) {
						xs := slices.Clone(input)
						defer requirePermutation(t, xs, placeOfPair)
						if n == costlyLength {
							compare = slowly(compare)
						}
						sort(xs, compare, onPool(t, 3))
					})
				}))
			}
		}
	}
}

// afterCalls orders pairs by key for the given number of calls, and then by fault.
func afterCalls(calls int64, fault pairOrder) pairOrder {
	var made atomic.Int64
	return func(a, b sortinput.Pair) int {
		if made.Add(1) > calls {
			return fault(a, b)
		}
		return sortinput.ComparePairs(a, b)
	}
}

// faultPoints returns numbers of calls from early in the sort to near its end.
func faultPoints(sort func(pairOrder)) []int64 {
	var total atomic.Int64
	sort(afterCalls(0, func(a, b sortinput.Pair) int {
		total.Add(1)
		return sortinput.ComparePairs(a, b)
	}))
	return []int64{0, total.Load() / 3, total.Load() * 2 / 3, total.Load() - 1}
}

func TestPanicInComparatorReachesCallerAndLeavesAPermutation(t *testing.T) {
	eachComparatorSort(t, func(t *testing.T, sort func(pairOrder)) {
		for _, calls := range faultPoints(sort) {
			caught := panicOf(t, func() { sort(afterCalls(calls, func(_, _ sortinput.Pair) int { panic(errBoom) })) })
			require.Equal(t, errBoom, caught.Value)
		}
	})
}

func TestGoexitInComparatorEndsCallerAndLeavesAPermutation(t *testing.T) {
	eachComparatorSort(t, func(t *testing.T, sort func(pairOrder)) {
		exit := afterCalls(faultPoints(sort)[2], func(_, _ sortinput.Pair) int { runtime.Goexit(); return 0 })
		require.True(t, endsByGoexit(func() { sort(exit) }))
	})
}

func scrambledOrder(a, b sortinput.Pair) int {
	return int((a.Key*31+b.Value)*0x9e3779b97f4a7c15>>40%3) - 1
}

func TestInconsistentComparatorLeavesAPermutation(t *testing.T) {
	eachComparatorSort(t, func(_ *testing.T, sort func(pairOrder)) {
		points := faultPoints(sort)
		sort(scrambledOrder)
		sort(afterCalls(points[2], scrambledOrder))
		sort(afterCalls(points[1]/20, func(_, _ sortinput.Pair) int { return -1 }))
		sort(afterCalls(points[1]/20, func(_, _ sortinput.Pair) int { return 1 }))
	})
}

// An adversary settles an element's value only when it must, so that every pivot
// turns out to be among the smallest left (McIlroy, "A Killer Adversary for
// Quicksort", 1999).
type adversary struct {
	values             []int
	settled, candidate int
	calls              int
}

func (a *adversary) compare(x, y int) int {
	const open = math.MaxInt
	a.calls++
	if a.values[x] == open && a.values[y] == open {
		loser := y
		if x == a.candidate {
			loser = x
		}
		a.values[loser] = a.settled
		a.settled++
	}
	if a.values[x] == open {
		a.candidate = x
	} else if a.values[y] == open {
		a.candidate = y
	}
	return cmp.Compare(a.values[x], a.values[y])
}

func TestAdversaryCannotMakeASortQuadratic(t *testing.T) {
	const n = 1 << 15
	for _, sort := range []func([]int, func(a, b int) int, ...forkjoin.Option){forkjoin.SortFunc[[]int], forkjoin.SortStableFunc[[]int]} {
		a := adversary{values: slices.Repeat([]int{math.MaxInt}, n), settled: n}
		// A zigzag at every turn of the search for runs, or it would find just one.
		for i := 0; i < n; i += 8 {
			a.values[i] = i
		}
		xs := indexesBelow(n)
		sort(xs, a.compare, onPool(t, 1))
		require.Less(t, a.calls, 3*n*15)
		require.True(t, slices.IsSortedFunc(xs, func(x, y int) int { return cmp.Compare(a.values[x], a.values[y]) }))
	}
}

func TestCancelledComparatorSortStopsEarlyAndLeavesAPermutation(t *testing.T) {
	type sortFunc = func(context.Context, []sortinput.Pair, pairOrder, ...forkjoin.Option) error
	for _, sort := range []sortFunc{forkjoin.SortFuncContext[[]sortinput.Pair], forkjoin.SortStableFuncContext[[]sortinput.Pair]} {
		const n = 60_000
		for shapeName, lateCall := range map[string]int64{"uniform": n / 2, "organ-pipe": n * 3 / 2, "few-runs": n * 3 / 2, "dominant95": n / 2} {
			shape, _ := sortinput.Find(sortinput.Pairs(), shapeName)
			xs := shape.Make(n, 1)
			for _, calls := range []int64{10, lateCall} {
				ctx, cancel := context.WithCancel(t.Context())
				var late atomic.Int64
				err := sort(ctx, xs, afterCalls(calls, func(a, b sortinput.Pair) int {
					cancel()
					late.Add(1)
					return sortinput.ComparePairs(a, b)
				}), onPool(t, 1))
				require.ErrorIs(t, err, context.Canceled)
				require.Less(t, late.Load(), int64(n/3))
				requirePermutation(t, xs, placeOfPair)
				require.ErrorIs(t, sort(ctx, xs[:10], sortinput.ComparePairs), context.Canceled)
			}
			require.NoError(t, sort(t.Context(), xs[:100], sortinput.ComparePairs))
			require.True(t, slices.IsSortedFunc(xs[:100], sortinput.ComparePairs))
			require.NoError(t, sort(t.Context(), xs, sortinput.ComparePairs))
			require.True(t, slices.IsSortedFunc(xs, sortinput.ComparePairs))
		}
	}
}
