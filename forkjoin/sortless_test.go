package forkjoin_test

import (
	"cmp"
	"maps"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/sortinput"
	"github.com/magpie/magpie/internal/check/seeded"
)

// notLess holds what a comparator ported from a less function may answer for a
// pair that is not in order, given where the two stood in the input.
var notLess = map[string]func(i, j int) int{
	"0":      func(_, _ int) int { return 0 },
	"1":      func(_, _ int) int { return 1 },
	"either": func(i, j int) int { return (i*7 + j) >> 1 & 1 },
}

func portedFromLess[E any](compare func(a, b E) int, place func(E) int, otherwise func(i, j int) int) func(a, b E) int {
	return func(a, b E) int {
		if compare(a, b) < 0 {
			return -1
		}
		return otherwise(place(a), place(b))
	}
}

// requirePortedSorts checks the sorts and the merge under ported, which agrees with
// compare only on which results are negative.
func requirePortedSorts[E comparable](t require.TestingT, input []E, place func(E) int, compare, ported func(a, b E) int, on forkjoin.Option) {
	stable, unstable, halves := slices.Clone(input), slices.Clone(input), slices.Clone(input)
	forkjoin.SortStableFunc(stable, ported, on)
	order := forkjoin.Map(stable, place)
	requireStableOrder(t, order, len(input), func(i, j int) int { return compare(input[i], input[j]) })

	forkjoin.SortFunc(unstable, ported, on)
	require.Zero(t, slices.CompareFunc(stable, unstable, compare))
	requirePermutation(t, unstable, place)

	a, b := halves[:len(input)/3], halves[len(input)/3:]
	forkjoin.SortStableFunc(a, compare, on)
	forkjoin.SortStableFunc(b, compare, on)
	require.True(t, slices.Equal(order, forkjoin.Map(forkjoin.MergeFunc(a, b, ported, on), place)))
}

func TestSortsAndMergesAskOnlyWhetherAComparatorIsNegative(t *testing.T) {
	names := slices.Sorted(maps.Keys(notLess))
	for i, shape := range sortinput.Pairs() {
		t.Run(shape.Name, func(t *testing.T) {
			for j, compare := range []pairOrder{sortinput.ComparePairs, byHashOfKey} {
				ported := portedFromLess(compare, placeOfPair, notLess[names[(i+j)%len(names)]])
				requirePortedSorts(t, shape.Make(17_000, 1), placeOfPair, compare, ported, onPool(t, 3))
			}
		})
	}

	orders := maps.Clone(byField)
	maps.Copy(orders, bySeveralFields)
	maps.Copy(orders, byOtherMeans)
	seeded.CheckFew(t, 30, func(t *rapid.T) {
		compare := orders[rapid.SampledFrom(slices.Sorted(maps.Keys(orders))).Draw(t, "order")]
		spread := rapid.SampledFrom([]int64{100, 3, 1 << 62}).Draw(t, "spread")
		xs := makeFlats(drawLengthBeside(t, 9000, 2048, 300), spread, rapid.Uint64().Draw(t, "seed"))
		addRuns(t, xs, compare)
		for i := range xs {
			xs[i].place = i
		}
		place := func(x flat) int { return x.place }
		ported := portedFromLess(compare, place, notLess[rapid.SampledFrom(names).Draw(t, "if not less")])
		requirePortedSorts(t, xs, place, compare, ported, drawSortPool(t))
	})
}

func TestCostlyComparatorPortedFromLessSorts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, otherwise := range notLess {
			ported := slowly(portedFromLess(byHashOfKey, placeOfPair, otherwise))
			requirePortedSorts(t, sortinput.Pairs()[0].Make(costlyLength, 1), placeOfPair, byHashOfKey, ported, onPool(t, 3))
		}
	})
}

// Small elements are partitioned by the guessed field alone, so these orders are
// mended only where the sorted sides meet.
func TestSortFuncIsRightWhenAFieldOnlySeemsToGiveTheOrder(t *testing.T) {
	for name, key := range map[string]func(uint64) uint64{
		"exceptions":  func(x uint64) uint64 { return x * min(x%512, 1) },
		"low bits":    func(x uint64) uint64 { return x ^ (1<<54 - 1) },
		"coarse":      func(x uint64) uint64 { return x >> 52 },
		"the top few": func(x uint64) uint64 { return x + 1<<56 },
	} {
		t.Run(name, func(t *testing.T) {
			compare := func(a, b sortinput.Pair) int { return cmp.Compare(key(a.Key), key(b.Key)) }
			requireFuncSorts(t, sortinput.Pairs()[0].Make(40_000, 1), placeOfPair, compare, onPool(t, 3))
		})
	}
}

// A sample of these shows a few values, and misses the many rare ones between them.
func TestSortFuncOfFewValuesAmongRareOnes(t *testing.T) {
	for seed := range uint64(8) {
		xs := sortinput.Pairs()[0].Make(3000<<(seed%3), seed)
		for i := range xs {
			if xs[i].Key%16 != 0 {
				xs[i].Key = (xs[i].Key>>8%2 + 1) << 62
			}
		}
		requireFuncSorts(t, xs, placeOfPair, sortinput.ComparePairs, onPool(t, 3))
	}
}
