package forkjoin_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/sortinput"
	"github.com/magpie/magpie/internal/check/seeded"
	"github.com/magpie/magpie/internal/sort/numsort"
	"github.com/magpie/magpie/internal/sort/numsort/vector"
)

// requireSelected checks xs, and the result got, after a selection of rank k from the items of sorted.
func requireSelected[E cmp.Ordered](t require.TestingT, sorted, xs []E, k int, got E) {
	require.Zero(t, cmp.Compare(sorted[k], got), "the result at rank %d", k)
	sides := slices.Clone(xs)
	forkjoin.Sort(sides[:k])
	forkjoin.Sort(sides[k+1:])
	require.Zero(t, slices.Compare(sorted, sides), "the sides of rank %d", k)
}

// onlyLess returns a comparator that gives one answer for both equal and greater.
func onlyLess[E any](compare func(a, b E) int, notLess int) func(a, b E) int {
	return portedFromLess(compare, func(E) int { return 0 }, func(int, int) int { return notLess })
}

func selectsLikeASort[E cmp.Ordered](shapes []sortinput.Shape[E]) func(*testing.T) {
	return func(t *testing.T) {
		pools := []forkjoin.Option{onPool(t, 1), onPool(t, 2), onPool(t, 8)}
		seeded.CheckFew(t, 40, func(t *rapid.T) {
			shape := shapes[rapid.IntRange(0, len(shapes)-1).Draw(t, "shape")]
			n := rapid.SampledFrom([]int{1, 2, 9, 40, 300, 700, 5000, 17_000}).Draw(t, "n")
			k := rapid.OneOf(rapid.IntRange(0, n-1), rapid.SampledFrom([]int{n / 3, n / 2, n - 1 - n/50})).Draw(t, "k")
			original, on := shape.Make(n, rapid.Uint64().Draw(t, "seed")), pools[rapid.IntRange(0, 2).Draw(t, "pool")]
			sorted := slices.Sorted(slices.Values(original))
			xs := slices.Clone(original)
			requireSelected(t, sorted, xs, k, forkjoin.Select(xs, k, on))
			requireSelected(t, sorted, original, k, forkjoin.SelectFunc(original, k, onlyLess(cmp.Compare[E], rapid.IntRange(0, 1).Draw(t, "not less")), on))
		})
	}
}

func TestSelectAgreesWithASort(t *testing.T) {
	type celsius float32
	t.Run("int", selectsLikeASort(sortinput.Numbers[int]()))
	t.Run("uint64", selectsLikeASort(sortinput.Numbers[uint64]()))
	t.Run("int32", selectsLikeASort(sortinput.Numbers[int32]()))
	t.Run("uint16", selectsLikeASort(sortinput.Numbers[uint16]()))
	t.Run("int8", selectsLikeASort(sortinput.Numbers[int8]()))
	t.Run("float64", selectsLikeASort(sortinput.Numbers[float64]()))
	t.Run("named float32", selectsLikeASort(sortinput.Numbers[celsius]()))
	t.Run("string", selectsLikeASort(sortinput.Strings()))
}

func TestSelectSharesOutLongInputsOfEveryShape(t *testing.T) {
	const n = numsort.SelectParallelMin + 1001
	on := onPool(t, 3)
	for i, shape := range sortinput.Numbers[float64]() {
		xs, k := shape.Make(n, 1), []int{n / 2, n / 100, n - 1}[i%3]
		sorted := slices.Clone(xs)
		forkjoin.Sort(sorted)
		requireSelected(t, sorted, xs, k, forkjoin.Select(xs, k, on))
	}
}

func TestSelectAgreesWithASortAtEveryVectorLevel(t *testing.T) {
	best := vector.Level
	defer func() { vector.Level = best }()
	for vector.Level = vector.None; vector.Level < best; vector.Level++ {
		t.Run(vector.Level.String(), selectsLikeASort(sortinput.Numbers[float32]()))
	}
}

func TestSelectPutsNaNsOfEitherSignFirst(t *testing.T) {
	nan := math.NaN()
	kinds := []float64{nan, -nan, math.Inf(-1), -2, -1, math.Copysign(0, -1), 0, 1, math.Inf(1)}
	seeded.Check(t, func(t *rapid.T) {
		drawn := rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 12).Draw(t, "values")
		xs := slices.Repeat(drawn, rapid.SampledFrom([]int{1, 7, 500}).Draw(t, "copies"))
		sorted, k := slices.Sorted(slices.Values(xs)), rapid.IntRange(0, len(drawn)-1).Draw(t, "k")*len(xs)/len(drawn)
		requireSelected(t, sorted, xs, k, forkjoin.Select(xs, k))
	})
}

func TestARankOutOfRangePanicsWithItsValue(t *testing.T) {
	for _, k := range []int{-7, 3} {
		tail := fmt.Sprintf(": k = %d is out of range for 3 elements", k)
		require.PanicsWithValue(t, "forkjoin: Select"+tail, func() { forkjoin.Select([]int{1, 2, 3}, k) })
		require.PanicsWithValue(t, "forkjoin: SelectFunc"+tail, func() { forkjoin.SelectFunc([]int{1, 2, 3}, k, cmp.Compare) })
	}
	require.Panics(t, func() { forkjoin.Select([]int{}, 0) })
	require.PanicsWithValue(t, "forkjoin: TopK: k = -7 is negative", func() { forkjoin.TopK([]int{1}, -7, cmp.Compare) })
}

// A pivotSpoiler is the adversary of McIlroy's "A Killer Adversary for Quicksort".
// It fixes the items' values only as they are compared, and makes pivots the least.
type pivotSpoiler struct {
	mu                    sync.Mutex
	values                []int
	fixed, suspect, calls int
}

func (s *pivotSpoiler) compare(a, b int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	open := len(s.values)
	if s.values[a] == open && s.values[b] == open {
		if a == s.suspect {
			s.values[a] = s.fixed
		} else {
			s.values[b] = s.fixed
		}
		s.fixed++
	}
	if s.values[a] == open {
		s.suspect = a
	} else if s.values[b] == open {
		s.suspect = b
	}
	return s.values[a] - s.values[b]
}

func TestSelectFuncIsLinearAgainstAnAdversary(t *testing.T) {
	for _, n := range []int{1000, 50_000} {
		s, xs := &pivotSpoiler{values: slices.Repeat([]int{n}, n)}, slices.Collect(upTo(n))
		got := forkjoin.SelectFunc(xs, n/2, s.compare)
		require.Less(t, s.calls, 20*n)
		require.Equal(t, slices.Sorted(slices.Values(s.values))[n/2], s.values[got])
	}
}

func TestSelectionMakesFewComparisonsOnEveryShape(t *testing.T) {
	const n = 50_000
	var calls atomic.Int64
	counted := func(a, b int) int { calls.Add(1); return cmp.Compare(a, b) }
	for _, shape := range sortinput.Numbers[int]() {
		xs := shape.Make(n, 1)
		forkjoin.TopK(xs, 100, counted)
		require.Less(t, calls.Swap(0), int64(4*n), shape.Name) // a bound that is too tight costs another pass
		forkjoin.SelectFunc(xs, n/2, counted)
		require.Less(t, calls.Swap(0), int64(8*n), shape.Name)
	}
}

func TestSelectFuncAmongFewValuesRepeatsNoPass(t *testing.T) {
	xs := make([]int, 60_000)
	for i := range xs {
		xs[i] = i % 3
	}
	var calls atomic.Int64
	require.Equal(t, 1, forkjoin.SelectFunc(xs, len(xs)/2, func(a, b int) int { calls.Add(1); return cmp.Compare(a, b) }))
	// One pass sheds the zeros, and one over the rest finds the ones.
	require.Less(t, calls.Load(), int64(2*len(xs)))
}

func TestSelectionEndsAndKeepsItsElementsWhateverTheComparator(t *testing.T) {
	const n = 20_000
	var calls atomic.Int64
	comparators := map[string]func(a, b int) int{
		"always less":    func(int, int) int { return -1 },
		"always greater": func(int, int) int { return 1 },
		"random":         func(int, int) int { return rand.IntN(3) - 1 },
	}
	for name, compare := range comparators {
		for _, k := range []int{0, n / 2, n - 1} {
			xs := slices.Collect(upTo(n))
			forkjoin.SelectFunc(xs, k, compare)
			require.True(t, slices.Equal(slices.Collect(upTo(n)), slices.Sorted(slices.Values(xs))), name)
		}
		top := forkjoin.TopK(slices.Collect(upTo(n)), 50, compare)
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(top))), 50, name)
	}
	xs := rand.New(rand.NewPCG(1, 1)).Perm(n)
	_ = panicOf(t, func() {
		forkjoin.SelectFunc(xs, n/2, func(a, b int) int {
			if calls.Add(1) == n/2 {
				panic(errBoom)
			}
			return a - b
		})
	})
	require.True(t, slices.Equal(slices.Collect(upTo(n)), slices.Sorted(slices.Values(xs))))
}

func TestTopKIsTheStartOfAStableSort(t *testing.T) {
	shapes := sortinput.Numbers[int16]()
	seeded.Check(t, func(t *rapid.T) {
		n := rapid.SampledFrom([]int{0, 1, 31, 32, 100, 1000, 20_000}).Draw(t, "n")
		k := rapid.OneOf(rapid.IntRange(0, n+2), rapid.SampledFrom([]int{n / 3, n / 2, math.MaxInt})).Draw(t, "k")
		keys := shapes[rapid.IntRange(0, len(shapes)-1).Draw(t, "shape")].Make(n, rapid.Uint64().Draw(t, "seed"))
		byKey := func(a, b int) int { return cmp.Compare(keys[a], keys[b]) }
		xs := slices.Collect(upTo(n))
		top := forkjoin.TopK(xs, k, onlyLess(byKey, rapid.IntRange(0, 1).Draw(t, "not less")))
		require.True(t, slices.Equal(slices.SortedStableFunc(upTo(n), byKey)[:min(k, n)], top))
		clear(top)
		require.True(t, slices.Equal(slices.Collect(upTo(n)), xs), "xs is untouched, and shares nothing with the result")
	})
}
