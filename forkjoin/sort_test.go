package forkjoin_test

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/sortinput"
	"github.com/magpie/magpie/internal/check/seeded"
	"github.com/magpie/magpie/internal/sort/numsort"
	"github.com/magpie/magpie/internal/sort/numsort/vector"
	"github.com/magpie/magpie/runtime/compute"
)

// sortCases is how many inputs each type is tried on, on each path.
const sortCases = 30

type (
	celsius  float64
	userID   uint32
	fileName string
)

// onEachPath runs test with each kind of vector code that the CPU has, and without.
func onEachPath(t *testing.T, test func(*testing.T)) {
	defer func(best vector.Support) { vector.Level = best }(vector.Level)
	for ; vector.Level >= vector.None; vector.Level-- {
		t.Run("vectors="+vector.Level.String(), test)
	}
}

// requireSameOrder compares under cmp.Compare, for which NaN equals NaN.
func requireSameOrder[E cmp.Ordered](t require.TestingT, want, got []E, about ...any) {
	require.Zero(t, slices.Compare(want, got), about...)
}

// drawSortLength draws a length at or beside one where the number sorts change method.
func drawSortLength(t *rapid.T) int {
	return drawLengthBeside(t, 4096, numsort.ParallelMin, 512, 3<<14, 256, 32, 8192, 128, 1000, 64, 16, 2)
}

// drawNumbers draws a shape, then spoils it with stretches that are sorted,
// reversed, moved or set to an extreme value.
func drawNumbers[E sortinput.Number](t *rapid.T) []E {
	shapes := sortinput.Numbers[E]()
	shape, _ := sortinput.Find(shapes, rapid.SampledFrom(sortinput.Names(shapes)).Draw(t, "shape"))
	n := drawSortLength(t)
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	xs := shape.Make(n, r.Uint64())
	for range min(n, rapid.IntRange(0, 3).Draw(t, "edits")) {
		length := 1 + r.IntN(1+(n-1)>>r.IntN(8))
		stretch := xs[r.IntN(n-length+1):][:length]
		switch rapid.IntRange(0, 3).Draw(t, "edit") {
		case 0:
			slices.Sort(stretch)
		case 1:
			slices.Reverse(stretch)
		case 2:
			copy(stretch, xs[r.IntN(n):])
		default:
			edge := uint64(1)<<(8<<r.IntN(4)-1) - r.Uint64N(2)
			copy(stretch, slices.Repeat([]E{E(edge) * E(r.IntN(3)), 0, E(edge)*2 + 1}, length))
		}
	}
	return xs
}

func drawSortPool(t *rapid.T) forkjoin.Option {
	pool, err := compute.New(compute.Workers(rapid.SampledFrom([]int{2, 3, 1, 8, 256}).Draw(t, "workers")))
	require.NoError(t, err)
	return forkjoin.On(pool)
}

func TestSortEqualsSlicesSortForEveryNumberType(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		t.Run("int", sortEqualsSlicesSort[int])
		t.Run("int8", sortEqualsSlicesSort[int8])
		t.Run("int16", sortEqualsSlicesSort[int16])
		t.Run("int32", sortEqualsSlicesSort[int32])
		t.Run("int64", sortEqualsSlicesSort[int64])
		t.Run("uint", sortEqualsSlicesSort[uint])
		t.Run("uint8", sortEqualsSlicesSort[uint8])
		t.Run("uint16", sortEqualsSlicesSort[uint16])
		t.Run("named uint32", sortEqualsSlicesSort[userID])
		t.Run("uint64", sortEqualsSlicesSort[uint64])
		t.Run("uintptr", sortEqualsSlicesSort[uintptr])
		t.Run("float32", sortEqualsSlicesSort[float32])
		t.Run("named float64", sortEqualsSlicesSort[celsius])
	})
}

func sortEqualsSlicesSort[E sortinput.Number](t *testing.T) {
	seeded.CheckFew(t, sortCases, func(t *rapid.T) {
		xs := drawNumbers[E](t)
		want := slices.Sorted(slices.Values(xs))
		forkjoin.Sort(xs, drawSortPool(t))
		requireSameOrder(t, want, xs)
	})
}

func TestSortHandlesEveryShapeShortAndLong(t *testing.T) {
	t.Run("int8", sortHandlesEveryShape[int8])
	t.Run("int64", sortHandlesEveryShape[int64])
	t.Run("float64", sortHandlesEveryShape[float64])
}

func sortHandlesEveryShape[E sortinput.Number](t *testing.T) {
	for _, shape := range sortinput.Numbers[E]() {
		for _, n := range []int{0, 1, 3, 10, 100, 1000, 50_001} {
			input := shape.Make(n, 1)
			want := slices.Sorted(slices.Values(input))
			onEachPath(t, func(t *testing.T) {
				xs := slices.Clone(input)
				forkjoin.Sort(xs, onPool(t, 4))
				requireSameOrder(t, want, xs, "%d %s", n, shape.Name)
			})
		}
	}
}

// Blocks that are sorted in themselves look like order until the pieces are compared.
func TestSortMendsBlocksMovedWithinSortedInput(t *testing.T) {
	const pieces, pieceLen = 16, 1 << 14
	want := make([]int32, pieces*pieceLen)
	for i := range want {
		want[i] = int32(i / 3)
	}
	seeded.CheckFew(t, sortCases, func(t *rapid.T) {
		xs := slices.Clone(want)
		for range rapid.IntRange(1, 2).Draw(t, "swaps") {
			length := rapid.SampledFrom([]int{100, pieceLen, 1, 5000}).Draw(t, "length")
			end := pieceLen * rapid.IntRange(1, pieces-1).Draw(t, "end of piece")
			start := pieceLen * rapid.IntRange(0, pieces-1).Draw(t, "start of piece")
			for i := range length {
				xs[end-length+i], xs[start+i] = xs[start+i], xs[end-length+i]
			}
		}
		forkjoin.Sort(xs, drawSortPool(t))
		require.True(t, slices.Equal(want, xs))
	})
}

// Reversal checks its result by blocks and pieces, and must miss no seam between them.
func TestSortSeesOneSwapAnywhereInReversedInput(t *testing.T) {
	const half = 1 << 15
	for _, n := range []int{2 * half, 2*half + 1} {
		want := make([]int32, n)
		for i := range want {
			want[i] = int32(i)
		}
		for _, seam := range []int{1, 1024, half / 2, half} {
			for _, at := range []int{seam, n - seam} {
				xs := slices.Clone(want)
				xs[at-1], xs[at] = xs[at], xs[at-1]
				slices.Reverse(xs)
				forkjoin.Sort(xs, onPool(t, 2))
				require.True(t, slices.Equal(want, xs), "swap at %d of %d", at, n)
			}
		}
	}
}

func TestSortMergesLongRunsOfAnyLengths(t *testing.T) {
	const n = 40_000
	for _, name := range []string{"uniform", "exponential"} {
		shape, _ := sortinput.Find(sortinput.Numbers[int64](), name)
		want := slices.Sorted(slices.Values(shape.Make(n, 1)))
		for _, cuts := range [][]int{{n / 5}, {n / 3}, {n * 4 / 5}, {n / 10, n / 2, n * 2 / 3}} {
			input, lo := shape.Make(n, 1), 0
			for i, hi := range append(cuts, n) {
				if slices.Sort(input[lo:hi]); i == 1 {
					slices.Reverse(input[lo:hi])
				}
				lo = hi
			}
			onEachPath(t, func(t *testing.T) {
				xs := slices.Clone(input)
				forkjoin.Sort(xs, onPool(t, 3))
				require.True(t, slices.Equal(want, xs), "%s, cut at %v", name, cuts)
			})
		}
	}
}

func TestSortCountsALongInputOfFewValues(t *testing.T) {
	const values, copies = 1000, 600
	xs, want := make([]uint32, values*copies), make([]uint32, values*copies)
	for i := range xs {
		xs[i], want[i] = uint32(i*7%values), uint32(i/copies)
	}
	forkjoin.Sort(xs, onPool(t, 2))
	require.True(t, slices.Equal(want, xs))
}

func TestSortKeepsTheBitsOfNaNsAndZeros(t *testing.T) {
	special, _ := sortinput.Find(sortinput.Numbers[float64](), "special")
	census := func(xs []float64) map[uint64]int {
		counts := map[uint64]int{}
		for _, x := range xs {
			counts[math.Float64bits(x)]++
		}
		return counts
	}
	onEachPath(t, func(t *testing.T) {
		for _, n := range []int{20, 100, 5000} {
			xs := special.Make(n, 1)
			want := census(xs)
			forkjoin.Sort(xs)
			require.True(t, slices.IsSorted(xs))
			require.Equal(t, want, census(xs))
		}
	})
}

func TestSortTakesNamedStringsAndSlices(t *testing.T) {
	type listing []fileName
	for _, n := range []int{0, 10, 20_000} {
		var xs listing
		for _, word := range sortinput.Strings()[0].Make(n, 1) {
			xs = append(xs, fileName(word))
		}
		want := slices.Sorted(slices.Values(xs))
		forkjoin.Sort(xs)
		requireSameOrder(t, want, xs)
	}
}

func bytesAllocatedBy(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestSortOfNumbersAllocatesLessThanOneCopy(t *testing.T) {
	const n = 1 << 17
	pool := onPool(t, 8)
	for _, shape := range sortinput.Numbers[uint64]() {
		xs := shape.Make(n, 1)
		require.Less(t, bytesAllocatedBy(func() { forkjoin.Sort(xs, pool) }), 8*n, shape.Name)
	}
}

func TestSortContextSortsUnlessCancelled(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, n := range []int{10, numsort.ParallelMin} {
		xs := sortinput.Numbers[int]()[0].Make(n, 1)
		want := slices.Sorted(slices.Values(xs))
		require.ErrorIs(t, forkjoin.SortContext(cancelled, xs), context.Canceled)
		require.False(t, slices.IsSorted(xs))
		require.NoError(t, forkjoin.SortContext(t.Context(), xs))
		requireSameOrder(t, want, xs)
	}
}

// Where the cancellation lands is left to chance; the outcome must be right wherever it does.
func TestSortContextCancelledMidwayLeavesAPermutation(t *testing.T) {
	for _, name := range []string{"special", "random-tail", "reversed"} {
		shape, _ := sortinput.Find(sortinput.Numbers[float64](), name)
		input := shape.Make(50_000, 1)
		want := slices.Sorted(slices.Values(input))
		for delay := 1; delay < 10_000; delay *= 4 {
			xs := slices.Clone(input)
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				for range delay {
					runtime.Gosched()
				}
				cancel()
			}()
			if err := forkjoin.SortContext(ctx, xs, onPool(t, 3)); err != nil {
				require.ErrorIs(t, err, context.Canceled)
				forkjoin.Sort(xs)
			}
			requireSameOrder(t, want, xs, name)
			<-ctx.Done()
		}
	}
}
