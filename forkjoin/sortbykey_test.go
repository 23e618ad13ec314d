package forkjoin_test

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/sortinput"
	"github.com/magpie/magpie/internal/check/seeded"
	"github.com/magpie/magpie/internal/sort/numsort"
)

// requireStableByKey sorts the indexes of keys, held as items of type I.
func requireStableByKey[I int32 | int64, K cmp.Ordered](t require.TestingT, keys []K, opts ...forkjoin.Option) {
	xs := make([]I, len(keys))
	for i := range xs {
		xs[i] = I(i)
	}
	calls := make([]int, len(keys))
	forkjoin.SortByKey(xs, func(i I) K { calls[i]++; return keys[i] }, opts...)
	require.False(t, slices.ContainsFunc(calls, func(n int) bool { return n != 1 }), "one key call each")
	for i := 1; i < len(xs); i++ {
		// Strictly rising, so no index is there twice and none is missing.
		if a, b := xs[i-1], xs[i]; cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) >= 0 {
			require.Failf(t, "out of order", "at %d: item %d (%v), then item %d (%v)", i, a, keys[a], b, keys[b])
		}
	}
}

func TestSortByKeyIsStableAndCallsKeyOnce(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		t.Run("int", sortByKeyIsStable[int])
		t.Run("int8", sortByKeyIsStable[int8])
		t.Run("uint16", sortByKeyIsStable[uint16])
		t.Run("int32", sortByKeyIsStable[int32])
		t.Run("uint64", sortByKeyIsStable[uint64])
		t.Run("float32", sortByKeyIsStable[float32])
		t.Run("named float64", sortByKeyIsStable[celsius])
	})
}

func sortByKeyIsStable[K sortinput.Number](t *testing.T) {
	seeded.CheckFew(t, sortCases, func(t *rapid.T) {
		if rapid.Bool().Draw(t, "wide items") {
			requireStableByKey[int64](t, drawNumbers[K](t), drawSortPool(t))
		} else {
			requireStableByKey[int32](t, drawNumbers[K](t), drawSortPool(t))
		}
	})
}

func TestSortByKeyHandlesEveryShapeShortAndLong(t *testing.T) {
	for _, shape := range sortinput.Numbers[int64]() {
		for _, n := range []int{0, 10, 200, 5000, 50_001} {
			requireStableByKey[int64](t, shape.Make(n, 1), onPool(t, 4))
		}
	}
	for _, shape := range sortinput.Strings() {
		for _, n := range []int{0, 20, 21, 1000} {
			requireStableByKey[int32](t, shape.Make(n, 1))
		}
	}
}

// Keys are checked for order by blocks, and no seam between them may be missed.
func TestSortByKeySeesOneSwapAnywhereInSortedInput(t *testing.T) {
	for at := 1; at < 70; at++ {
		keys := indexesBelow(numsort.ParallelMin)
		keys[at-1], keys[at] = keys[at], keys[at-1]
		forkjoin.SortByKey(keys, func(key int) int { return key })
		require.True(t, slices.IsSorted(keys), "swap at %d", at)
	}
}

// Keys that ascend and equal a field are not stored, so they must be read from it again.
func TestSortByKeyIsRightWhenKeysEqualAFieldOnlyInPlaces(t *testing.T) {
	type item struct {
		place int32
		field float64
	}
	const n = numsort.ParallelMin
	for _, odd := range []int{0, 1, 16, 17, n / 2, n - 1} {
		for _, oddKey := range []float64{-1, float64(odd/3) + 0.5, 2 * n, math.NaN()} {
			xs, calls := make([]item, n), make([]int, n)
			for i := range xs {
				xs[i] = item{int32(i), float64(i / 3)}
			}
			key := func(x item) float64 {
				if int(x.place) == odd {
					return oddKey
				}
				return x.field
			}
			want := slices.SortedStableFunc(slices.Values(xs), func(a, b item) int { return cmp.Compare(key(a), key(b)) })
			forkjoin.SortByKey(xs, func(x item) float64 { calls[x.place]++; return key(x) })
			require.True(t, slices.Equal(want, xs), "key %v at %d", oddKey, odd)
			require.Equal(t, []int{1}, slices.Compact(calls))
		}
	}
}

func TestSortByKeyPutsATailAfterItsEquals(t *testing.T) {
	tail, _ := sortinput.Find(sortinput.Numbers[int8](), "random-tail")
	requireStableByKey[int64](t, tail.Make(1000, 1))
	requireStableByKey[int64](t, tail.Make(10_000, 1))
}

// One huge key leaves no room beside an index for the bits in which the rest differ.
func TestSortByKeyOrdersKeysThatDifferOnlyInLowBits(t *testing.T) {
	keys := sortinput.Numbers[uint64]()[0].Make(50_001, 1)
	for i := range keys[1:] {
		keys[i] %= 1000
	}
	keys[len(keys)-1] = math.MaxUint64
	requireStableByKey[int64](t, keys, onPool(t, 4))
}

func TestSortByKeyTreatsAllNaNsAndBothZerosAsTies(t *testing.T) {
	for _, n := range []int{30, 3000} {
		wide, _ := sortinput.Find(sortinput.Numbers[float64](), "special")
		requireStableByKey[int64](t, wide.Make(n, 1))
		narrow, _ := sortinput.Find(sortinput.Numbers[float32](), "special")
		requireStableByKey[int64](t, narrow.Make(n, 1))
	}
}

func TestSortByKeyTakesNamedStringKeys(t *testing.T) {
	duplicates, _ := sortinput.Find(sortinput.Strings(), "duplicates")
	for _, n := range []int{0, 10, 20_000} {
		var keys []fileName
		for _, word := range duplicates.Make(n, 1) {
			keys = append(keys, fileName(word))
		}
		requireStableByKey[int32](t, keys)
	}
}

func TestSortByKeyMovesPointersIntact(t *testing.T) {
	xs := sortinput.Records()[0].Make(numsort.ParallelMin, 1)
	forkjoin.SortByKey(xs, func(r sortinput.Record) uint64 { return r.Key })
	runtime.GC()
	require.True(t, slices.IsSortedFunc(xs, sortinput.CompareRecords))
	require.False(t, slices.ContainsFunc(xs, func(r sortinput.Record) bool { return *r.Parent != r.Pair }))
}

func TestSortByKeyAllocatesOneCopyAndTheKeys(t *testing.T) {
	for _, n := range []int{1 << 14, 1 << 17} {
		xs, on := sortinput.Pairs()[0].Make(n, 1), onPool(t, 2)
		allocated := bytesAllocatedBy(func() { forkjoin.SortByKey(xs, func(p sortinput.Pair) uint64 { return p.Key }, on) })
		require.Less(t, allocated, (16+8+1)*n)
	}
}

func TestSortByKeyContextStopsCallingKeyOnceCancelled(t *testing.T) {
	input := sortinput.Numbers[int]()[0].Make(numsort.ParallelMin, 1)
	xs := slices.Clone(input)
	ctx, cancel := context.WithCancel(t.Context())
	calls := 0
	err := forkjoin.SortByKeyContext(ctx, xs, func(x int) int { calls++; cancel(); return x }, onPool(t, 1))
	require.ErrorIs(t, err, context.Canceled)
	require.Less(t, calls, len(xs)/2)
	requireSameOrder(t, input, xs)

	require.NoError(t, forkjoin.SortByKeyContext(t.Context(), xs, func(x int) int { return x }))
	requireSameOrder(t, slices.Sorted(slices.Values(input)), xs)
}

func TestPanicInKeyReachesCallerAndMovesNothing(t *testing.T) {
	for _, n := range []int{10, 1000, numsort.ParallelMin} {
		input := sortinput.Numbers[int]()[0].Make(n, 1)
		xs := slices.Clone(input)
		var calls atomic.Int64
		raised := panicOf(t, func() {
			forkjoin.SortByKey(xs, func(x int) int {
				if calls.Add(1) == int64(n) {
					panic("no key")
				}
				return x
			})
		})
		require.Equal(t, "no key", raised.Value)
		requireSameOrder(t, input, xs)
	}
}
