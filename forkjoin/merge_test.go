package forkjoin_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/sortinput"
	"github.com/magpie/magpie/internal/check/seeded"
	"github.com/magpie/magpie/internal/sort/runs"
)

// drawHalves draws one of the shapes, cut in two and with each part sorted.
func drawHalves[E any](t *rapid.T, shapes []sortinput.Shape[E], compare func(a, b E) int) (a, b []E) {
	shape, _ := sortinput.Find(shapes, rapid.SampledFrom(sortinput.Names(shapes)).Draw(t, "shape"))
	xs := shape.Make(drawLengthBeside(t, 300, runs.Block, 16, 2, 2*runs.Block), rapid.Uint64().Draw(t, "seed"))
	cut := len(xs) * rapid.SampledFrom([]int{50, 1, 99, 30, 0, 100}).Draw(t, "percent in a") / 100
	forkjoin.SortStableFunc(xs[:cut], compare)
	forkjoin.SortStableFunc(xs[cut:], compare)
	return xs[:cut], xs[cut:]
}

func TestMergeEqualsSortingBoth(t *testing.T) {
	t.Run("int16", func(t *testing.T) { mergeEqualsSortingBoth(t, sortinput.Numbers[int16]()) })
	t.Run("named float", func(t *testing.T) { mergeEqualsSortingBoth(t, sortinput.Numbers[celsius]()) })
	t.Run("string", func(t *testing.T) { mergeEqualsSortingBoth(t, sortinput.Strings()) })
}

func mergeEqualsSortingBoth[E cmp.Ordered](t *testing.T, shapes []sortinput.Shape[E]) {
	seeded.CheckFew(t, 15, func(t *rapid.T) {
		a, b := drawHalves(t, shapes, cmp.Compare[E])
		want := slices.Concat(a, b)
		slices.Sort(want)
		requireSameOrder(t, want, forkjoin.Merge(a, b, drawSortPool(t)))
	})
}

func TestMergePutsNaNsFirst(t *testing.T) {
	special, _ := sortinput.Find(sortinput.Numbers[float64](), "special")
	a, b := special.Make(500, 1), special.Make(700, 2)
	want := slices.Sorted(slices.Values(slices.Concat(a, b)))
	slices.Sort(a)
	slices.Sort(b)
	requireSameOrder(t, want, forkjoin.Merge(a, b))
}

func TestMergeFuncIsStable(t *testing.T) {
	seeded.CheckFew(t, 30, func(t *rapid.T) {
		a, b := drawHalves(t, sortinput.Pairs(), sortinput.ComparePairs)
		want := slices.Concat(a, b)
		slices.SortStableFunc(want, sortinput.ComparePairs)
		require.True(t, slices.Equal(want, forkjoin.MergeFunc(a, b, sortinput.ComparePairs, drawSortPool(t))))
	})
}

func TestMergeOfUnsortedInputLosesNothing(t *testing.T) {
	const n = 3 * runs.Block
	xs := sortinput.Pairs()[0].Make(n, 1)
	requirePermutation(t, forkjoin.MergeFunc(xs[:n/3], xs[n/3:], scrambledOrder), placeOfPair)

	places := indexesBelow(n)
	forkjoin.SortByKey(places, func(i int) uint64 { return xs[i].Key })
	requirePermutation(t, forkjoin.Merge(places[:n/3], places[n/3:]), func(i int) int { return i })
}

func TestPanicInMergeFuncReachesCaller(t *testing.T) {
	for _, n := range []int{1, runs.Block} {
		xs := make([]int, n)
		caught := panicOf(t, func() { forkjoin.MergeFunc(xs, xs, func(_, _ int) int { panic(errBoom) }) })
		require.Equal(t, errBoom, caught.Value)
	}
}
