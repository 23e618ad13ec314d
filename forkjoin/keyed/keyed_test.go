package keyed_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/keyed"
	"github.com/magpie/magpie/internal/check/crashtest"
	"github.com/magpie/magpie/internal/check/seeded"
	"github.com/magpie/magpie/runtime/compute"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func onPool(t require.TestingT, workers int) forkjoin.Option {
	pool, err := compute.New(compute.Workers(workers))
	require.NoError(t, err)
	return forkjoin.On(pool)
}

func generate[E any](n int, f func(i int) E) []E {
	xs := make([]E, n)
	for i := range xs {
		xs[i] = f(i)
	}
	return xs
}

func itself[E any](x E) E { return x }

// requireSame is require.Equal for long slices, whose difference would take too long to print.
func requireSame[E comparable](t require.TestingT, want, got []E, what string) {
	require.Equal(t, len(want), len(got), what)
	for i := range want {
		if want[i] != got[i] {
			require.Equal(t, want[i], got[i], "%s, index %d", what, i)
		}
	}
}

// A trail is a hash of a sequence. Joining two is associative, and does not commute.
type trail struct{ hash, scale uint64 }

func trailOf(i int) trail         { return trail{uint64(i), 1_000_003} }
func joinTrails(a, b trail) trail { return trail{a.hash*b.scale + b.hash, a.scale * b.scale} }

// agreeWithAMap compares every call over keys with plain loops. The elements are the indexes of keys.
func agreeWithAMap[K comparable](t require.TestingT, keys []K, opts ...forkjoin.Option) {
	var firsts, counts []int
	var groups [][]int
	var trails []trail
	groupOf := map[K]int{}
	for i, key := range keys {
		if g, ok := groupOf[key]; ok {
			groups[g], counts[g], trails[g] = append(groups[g], i), counts[g]+1, joinTrails(trails[g], trailOf(i))
		} else {
			groupOf[key] = len(groups)
			firsts, groups, counts, trails = append(firsts, i), append(groups, []int{i}), append(counts, 1), append(trails, trailOf(i))
		}
	}
	requireKeys := func(got []K, call string) {
		require.Equal(t, len(firsts), len(got), call)
		for g, i := range firsts {
			if keys[i] != got[g] && fmt.Sprint(keys[i]) != fmt.Sprint(got[g]) { // NaNs differ, and print alike
				require.Equal(t, keys[i], got[g], "%s, key %d", call, g)
			}
		}
	}
	indexes, key := generate(len(keys), itself[int]), func(i int) K { return keys[i] }

	gotKeys, gotTrails := keyed.Reduce(indexes, key, trailOf, joinTrails, opts...)
	requireKeys(gotKeys, "Reduce")
	requireSame(t, trails, gotTrails, "Reduce")

	gotKeys, gotCounts := keyed.Count(indexes, key, opts...)
	requireKeys(gotKeys, "Count")
	requireSame(t, counts, gotCounts, "Count")

	requireKeys(keyed.Distinct(keys, opts...), "Distinct")

	gotKeys, gotGroups := keyed.Group(indexes, key, opts...)
	requireKeys(gotKeys, "Group")
	requireSame(t, counts, generate(len(gotGroups), func(g int) int { return len(gotGroups[g]) }), "Group's sizes")
	requireSame(t, slices.Concat(groups...), slices.Concat(gotGroups...), "Group")

	// Only the later rows are joined to, so that some find no match.
	var as []int
	var pairs [][2]int
	for a := 0; a < len(keys) && len(pairs) < 2*len(keys); a++ {
		as = append(as, a)
		if g, ok := groupOf[keys[a]]; ok {
			from, _ := slices.BinarySearch(groups[g], len(keys)/4)
			for _, b := range groups[g][from:] {
				pairs = append(pairs, [2]int{a, b})
			}
		}
	}
	requireSame(t, pairs, keyed.Match(as, indexes[len(keys)/4:], key, key, func(a, b int) [2]int { return [2]int{a, b} }, opts...), "Match")
}

// patterns give the key of row i, for a number of keys.
var patterns = []struct {
	name string
	key  func(r *rand.Rand, i, keys int) int
}{
	{"random", func(r *rand.Rand, _, keys int) int { return r.IntN(keys) }},
	{"cyclic", func(_ *rand.Rand, i, keys int) int { return i % keys }},
	{"runs", func(_ *rand.Rand, i, keys int) int { return i / keys }},
	{"one hot key", func(r *rand.Rand, _, keys int) int { return r.IntN(keys) * r.IntN(2) }},
	{"high bits", func(r *rand.Rand, _, keys int) int { return r.IntN(keys) << (strconv.IntSize - 18) }},
	{"new keys, then old ones", func(r *rand.Rand, i, keys int) int { return min(i, keys) - r.IntN(3)*min(1, i/keys) }},
}

func TestEveryCallAgreesWithAMap(t *testing.T) {
	seeded.CheckFew(t, 60, func(t *rapid.T) {
		n := rapid.OneOf(rapid.IntRange(0, 600), rapid.IntRange(0, 5000), rapid.IntRange(16_000, 17_000)).Draw(t, "n")
		count := rapid.SampledFrom([]int{1, 2, 10, 300, 5000, 100_000}).Draw(t, "keys")
		pattern := patterns[rapid.IntRange(0, len(patterns)-1).Draw(t, "pattern")]
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		keys := generate(n, func(i int) int { return pattern.key(r, i, count) })
		opts := []forkjoin.Option{
			onPool(t, rapid.SampledFrom([]int{1, 2, 8}).Draw(t, "workers")),
			forkjoin.Grain(rapid.SampledFrom([]int{0, 0, 1, 777, 1 << 20}).Draw(t, "grain")),
		}
		if rapid.Bool().Draw(t, "text") {
			agreeWithAMap(t, generate(n, func(i int) string { return strconv.Itoa(keys[i]) }), opts...)
		} else {
			agreeWithAMap(t, keys, opts...)
		}
	})
}

// longBlocks makes blocks long enough to overflow a table, without a million rows.
var longBlocks = forkjoin.Grain(60_000)

func TestEveryCallAgreesWithAMapWhenTablesOverflow(t *testing.T) {
	for i, pattern := range patterns {
		t.Run(pattern.name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			keys := generate(100_000, func(i int) int { return pattern.key(r, i, 50_000) })
			if i%2 == 0 {
				agreeWithAMap(t, keys, longBlocks, onPool(t, 3))
			} else {
				agreeWithAMap(t, generate(len(keys), func(i int) [2]int { return [2]int{keys[i], 1} }), longBlocks)
			}
		})
	}
}

func TestEveryCallAgreesWithAMapAtTheMostKeysOfATable(t *testing.T) {
	for _, n := range []int{1<<16 - 1, 1 << 16} {
		agreeWithAMap(t, generate(n, itself[int]))
	}
	agreeWithAMap(t, generate(110_000, func(i int) int { return i * 2 / 3 }), forkjoin.Grain(110_000))
}

func TestMatchAgreesWithLoopsWhenNoKeyRepeats(t *testing.T) {
	for _, n := range []int{1, 300, 70_000} {
		key := func(i int) uint64 { return uint64(i) << 16 }
		bs := generate(n, func(i int) int { return 2 * (n - 1 - i) })
		got := keyed.Match(generate(2*n, itself[int]), bs, key, key, func(a, b int) [2]int { return [2]int{a, b} })
		requireSame(t, generate(n, func(i int) [2]int { return [2]int{2 * i, 2 * i} }), got, "pairs")
	}
}

func cycling[K comparable](keys ...K) func(*testing.T) {
	return func(t *testing.T) {
		agreeWithAMap(t, slices.Repeat(keys, 3))
		agreeWithAMap(t, slices.Repeat(keys, 50), forkjoin.Grain(7))
	}
}

func withBits[K any](bits uint32) K { return *(*K)(unsafe.Pointer(&bits)) }

func TestKeysAreEqualAsInAMap(t *testing.T) {
	nan, minusZero := math.NaN(), math.Copysign(0, -1)
	type padded struct {
		small byte
		_     int16
		large int64
		text  string
	}
	type gapped struct {
		Small byte
		Large uint16
	}
	type blanked struct {
		Small, _ byte
		Large    uint16
	}
	type level int8
	a, b := new(int), new(int)
	t.Run("floats", cycling(minusZero, nan, 0, 1, nan, math.Inf(1)))
	t.Run("float32", cycling(0, float32(nan), float32(minusZero)))
	t.Run("complex", cycling(complex(0, minusZero), 0, complex(1, nan), 1))
	t.Run("padding", cycling(padded{small: 1, large: 2}, padded{small: 1, large: 2, text: "x"}, padded{small: 2}))
	t.Run("interfaces", cycling[any](nil, 1, int64(1), "1", 0.0, minusZero, nan, a, b, [1]any{1}, struct{}{}))
	t.Run("small arrays", cycling([2]int32{0, 1}, [2]int32{1, 0}, [2]int32{}))
	t.Run("odd sizes", cycling([3]byte{0, 0, 1}, [3]byte{}, [3]byte{1}))
	t.Run("small structs of floats", cycling(struct{ x, y float32 }{}, struct{ x, y float32 }{float32(minusZero), 0}, struct{ x, y float32 }{0, float32(nan)}))
	t.Run("small structs with dirty padding", cycling(withBits[gapped](0), withBits[gapped](1<<8), withBits[gapped](1)))
	t.Run("small structs with a blank field", cycling(withBits[blanked](0), withBits[blanked](1<<8), withBits[blanked](1)))
	t.Run("pointers", cycling(a, b, nil))
	t.Run("booleans", cycling(true, false))
	t.Run("named bytes", cycling[level](-1, 0, 127, -128))
	t.Run("uint16", cycling[uint16](0, 1, 256, 65535))
	t.Run("int32", cycling[int32](0, -1, 1<<16, math.MinInt32))
	t.Run("empty", cycling(struct{}{}))
	t.Run("strings", cycling("", "a", "a\x00", "\x00", "abcdefgh", "abcdefghi", "abcdefghijklmnop", "abcdefghijklmnopq"))
	t.Run("the first zero stands for both", func(t *testing.T) {
		require.True(t, math.Signbit(keyed.Distinct([]float64{minusZero, 0})[0]))
	})
	t.Run("many NaNs", func(t *testing.T) { require.Len(t, keyed.Distinct(slices.Repeat([]float64{nan}, 100_000)), 100_000) })
}

func TestFloatSumsHaveTheSameBitsAtEveryWidthAndOnEveryRun(t *testing.T) {
	for _, count := range []int{3, 1000, 40_000} {
		for _, grain := range []forkjoin.Option{{}, longBlocks} {
			r := rand.New(rand.NewPCG(3, 4))
			rows := generate(100_000, func(int) [2]float64 { return [2]float64{float64(r.IntN(count)), math.Exp(20 * r.NormFloat64())} })
			sums := func(workers int) []float64 {
				_, sums := keyed.Reduce(rows, func(r [2]float64) int { return int(r[0]) }, func(r [2]float64) float64 { return r[1] },
					func(a, b float64) float64 { return a + b }, grain, onPool(t, workers))
				return sums
			}
			want := sums(1)
			for _, workers := range []int{1, 2, 64} {
				requireSame(t, want, sums(workers), fmt.Sprint(count, " keys on ", workers, " workers"))
			}
		}
	}
}

func TestFloatSumsHaveTheSameBitsWhenSomeRowsAreSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(5, 6))
		values := generate(200_000, func(int) float64 { return math.Exp(20 * r.NormFloat64()) })
		sums := func(slowEvery int) []float64 {
			_, sums := keyed.Reduce(generate(len(values), itself[int]), func(i int) int {
				if i%slowEvery == slowEvery-1 {
					time.Sleep(time.Second)
				}
				return i / 2 % 70_000
			}, func(i int) float64 { return values[i] }, func(a, b float64) float64 { return a + b }, forkjoin.Grain(len(values)), onPool(t, 3))
			return sums
		}
		want := sums(math.MaxInt)
		requireSame(t, want, sums(1001), "often slow")
		requireSame(t, want, sums(50_001), "seldom slow")
	})
}

func TestKeyAndValueAreCalledOnceAnElement(t *testing.T) {
	for _, n := range []int{1, 1000, 70_000} {
		calls := make([]atomic.Int32, n)
		counted := func(i int) int { calls[i].Add(1); return i / 2 }
		xs := generate(n, itself[int])
		keyed.Reduce(xs, counted, counted, func(a, b int) int { return a + b }, longBlocks)
		keyed.Count(xs, counted)
		keyed.Group(xs, counted)
		keyed.Match(xs, xs, counted, counted, func(a, b int) int { return a + b })
		requireSame(t, slices.Repeat([]int32{6}, n), generate(n, func(i int) int32 { return calls[i].Load() }), "calls")
	}
}

func TestCombineMayChangeItsFirstArgument(t *testing.T) {
	xs := generate(70_000, itself[int])
	key := func(i int) int { return i % 20_000 }
	_, want := keyed.Group(xs, key)
	_, got := keyed.Reduce(xs, key, func(i int) []int { return []int{i} }, func(a, b []int) []int { return append(a, b...) })
	requireSame(t, slices.Concat(want...), slices.Concat(got...), "members")
}

func TestAppendingToAGroupLeavesTheOthers(t *testing.T) {
	_, groups := keyed.Group([]int{1, 2, 3, 4}, func(i int) int { return i % 2 })
	groups[0] = append(groups[0], 5)
	require.Equal(t, [][]int{{1, 3, 5}, {2, 4}}, groups)
}

func TestMatchRefusesMorePairsThanAnIntCounts(t *testing.T) {
	if strconv.IntSize > 32 {
		t.Skip("needs billions of rows with 64-bit words")
	}
	xs := make([]byte, 70_000)
	require.ErrorContains(t, panicOf(t, func() { keyed.Match(xs, xs, itself, itself, func(a, _ byte) byte { return a }) }), "pairs")
}

var panicOf = crashtest.PanicOf

func TestAKeyThatCannotBeComparedPanicsAsInAMap(t *testing.T) {
	require.ErrorContains(t, panicOf(t, func() { keyed.Distinct([]any{[]int{1}}) }), "unhashable")
}
