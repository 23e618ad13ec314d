package forkjoin_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/seeded"
)

func TestCollectAgreesWithOneSerialCall(t *testing.T) {
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		seeded.CheckFew(t, 40, func(t *rapid.T) {
			n := rapid.SampledFrom([]int{0, 1, 2, 100, 3000, 30_000}).Draw(t, "n")
			usual, burstAt, burst := rapid.IntRange(1, 4).Draw(t, "usual"), rapid.IntRange(0, n).Draw(t, "burst at"), rapid.IntRange(0, 70_000).Draw(t, "burst")
			body := func(dst []int, lo, hi int) []int {
				for i := lo; i < hi; i++ {
					for j := range i % usual {
						dst = append(dst, i, j)
					}
					if i == burstAt {
						dst = slices.AppendSeq(dst, upTo(burst))
					}
				}
				return dst
			}
			grain := forkjoin.Grain(rapid.SampledFrom([]int{0, 0, 1, 99}).Draw(t, "grain"))
			require.True(t, slices.Equal(body(nil, 0, n), forkjoin.Collect(n, body, on, grain)))
		})
	})
}

func TestCollectDoesNotCallItsBodyWithoutIndexes(t *testing.T) {
	for _, n := range []int{0, -1} {
		require.Empty(t, forkjoin.Collect(n, func([]int, int, int) []int { panic("called") }))
	}
}

func TestCollectNeverWritesToASliceThatItsBodyReturnsInPlaceOfDst(t *testing.T) {
	xs := slices.Collect(upTo(5000))
	got := forkjoin.Collect(len(xs), func(dst []int, lo, hi int) []int {
		if lo%2 == 0 {
			return xs[lo:hi]
		}
		return append(dst, -1)
	}, forkjoin.Grain(1))
	for i := range xs {
		require.Equal(t, []int{i, -1}[i%2], got[i])
	}
	clear(got)
	require.True(t, slices.Equal(slices.Collect(upTo(5000)), xs))
}

func TestCollectTakesElementsOfAnySize(t *testing.T) {
	require.Len(t, forkjoin.Collect(1000, func(dst []struct{}, lo, hi int) []struct{} { return append(dst, make([]struct{}, 3*(hi-lo))...) }), 3000)
	type page [1 << 15]string
	pages := forkjoin.Collect(3, func(dst []page, lo, _ int) []page { return append(dst, page{strconv.Itoa(lo)}) }, forkjoin.Grain(1))
	require.Equal(t, "012", pages[0][0]+pages[1][0]+pages[2][0])
}

func TestPartitionAgreesWithTwoAppendsAndAsksOnceAnElement(t *testing.T) {
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		seeded.CheckFew(t, 25, func(t *rapid.T) {
			n := rapid.SampledFrom([]int{0, 1, 2, 100, 1 << 14, 40_000}).Draw(t, "n")
			xs := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)).Perm(n)
			limit := n * rapid.SampledFrom([]int{0, 1, 50, 99, 100}).Draw(t, "percent") / 100
			kept := slices.DeleteFunc(slices.Clone(xs), func(x int) bool { return x >= limit })
			rest := slices.DeleteFunc(slices.Clone(xs), func(x int) bool { return x < limit })
			calls := make([]int, n)
			require.Equal(t, limit, forkjoin.Partition(xs, func(x int) bool { calls[x]++; return x < limit }, on))
			require.True(t, slices.Equal(append(kept, rest...), xs))
			require.True(t, slices.Equal(slices.Repeat([]int{1}, n), calls))
		})
	})
}

func TestAPanicInKeepLeavesThePartitionedSliceAsItWas(t *testing.T) {
	xs := slices.Collect(upTo(50_000))
	var calls atomic.Int64
	_ = panicOf(t, func() {
		forkjoin.Partition(xs, func(x int) bool {
			if calls.Add(1) == 49_000 {
				panic(errBoom)
			}
			return x%2 == 1
		})
	})
	require.True(t, slices.IsSorted(xs))
}
