package forkjoin_test

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/sortinput"
	"github.com/magpie/magpie/internal/check/seeded"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

func indexesBelow(n int) []int { return slices.AppendSeq(make([]int, 0, n), upTo(n)) }

// requireStableOrder checks that order lists the indexes below n as a stable sort
// would. Such a list rises strictly, so it cannot hold an index twice.
func requireStableOrder(t require.TestingT, order []int, n int, compare func(i, j int) int) {
	require.Len(t, order, n)
	for i := 1; i < n; i++ {
		if cmp.Or(compare(order[i-1], order[i]), order[i-1]-order[i]) >= 0 {
			require.Failf(t, "not the stable order", "at %d of %d", i, n)
		}
	}
}

func drawLengthBeside(t *rapid.T, thresholds ...int) int {
	return rapid.SampledFrom(thresholds).Draw(t, "threshold") + rapid.IntRange(-2, 2).Draw(t, "beside")
}

// addRuns sorts some stretches of xs, up or down, and may swap a few elements.
func addRuns[E any](t *rapid.T, xs []E, compare func(a, b E) int) {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed of runs"), 0))
	runs := rapid.SampledFrom([]int{0, 1, 0, 2, 0, 50}).Draw(t, "runs")
	if runs == 0 || len(xs) == 0 {
		return
	}
	for run := range slices.Chunk(xs, len(xs)/runs+1) {
		run = run[:len(run)-r.IntN(2)*r.IntN(len(run))/2]
		slices.SortFunc(run, compare)
		if r.IntN(2) == 0 {
			slices.Reverse(run)
		}
	}
	for range r.IntN(2) * r.IntN(20) {
		i, j := r.IntN(len(xs)), r.IntN(len(xs))
		xs[i], xs[j] = xs[j], xs[i]
	}
}

// A flat has a field of each kind that a sort may take for its guide.
type flat struct {
	open  bool
	floor int8
	rooms uint16
	size  struct{ area float32 }
	price int64
	spot  [2]float64
	city  string
	owner *int64
	place int // in the input
}

func makeFlats(n int, spread int64, seed uint64) []flat {
	r := rand.New(rand.NewPCG(seed, 0))
	cities := sortinput.Strings()[seed%3].Make(int(min(spread, 3000)), seed)
	xs := make([]flat, n)
	for i := range xs {
		number := func() int64 { return r.Int64N(spread) - spread/2 }
		xs[i] = flat{
			open: r.IntN(2) == 0, floor: int8(number()), rooms: uint16(number()), price: number(),
			spot: [2]float64{0, float64(number()) / 3}, city: cities[r.IntN(len(cities))], owner: new(number()), place: i,
		}
		xs[i].size.area = float32(number())
		if r.IntN(3000) == 0 {
			xs[i].spot[1], xs[i].price = []float64{math.NaN(), math.Copysign(0, -1)}[i%2], math.MinInt64
		}
	}
	return xs
}

// byField holds the orders that one field predicts.
var byField = map[string]func(a, b flat) int{
	"int8":              func(a, b flat) int { return int(a.floor) - int(b.floor) },
	"uint16":            func(a, b flat) int { return cmp.Compare(a.rooms, b.rooms) },
	"nested float32":    func(a, b flat) int { return cmp.Compare(a.size.area, b.size.area) },
	"int64":             func(a, b flat) int { return cmp.Compare(a.price, b.price) },
	"descending int64":  func(a, b flat) int { return cmp.Compare(b.price, a.price) },
	"descending float":  func(a, b flat) int { return cmp.Compare(b.spot[1], a.spot[1]) },
	"string":            func(a, b flat) int { return strings.Compare(a.city, b.city) },
	"descending string": func(a, b flat) int { return strings.Compare(b.city, a.city) },
}

// bySeveralFields holds orders that begin with fields of few values.
var bySeveralFields = map[string]func(a, b flat) int{
	"int8, descending int64": func(a, b flat) int { return cmp.Or(int(a.floor)-int(b.floor), cmp.Compare(b.price, a.price)) },
	"descending string, int8, uint16": func(a, b flat) int {
		return cmp.Or(strings.Compare(b.city, a.city), int(a.floor)-int(b.floor), cmp.Compare(a.rooms, b.rooms))
	},
	"int8, string, float": func(a, b flat) int {
		return cmp.Or(int(a.floor)-int(b.floor), strings.Compare(a.city, b.city), cmp.Compare(a.spot[1], b.spot[1]))
	},
}

// makeFlatsInFewPlaces leaves few floors and cities, but for some that a sample misses.
func makeFlatsInFewPlaces(n int) []flat {
	xs := makeFlats(n, 1<<14, 0)
	for i := range xs {
		if i%1000 != 0 {
			xs[i].floor, xs[i].city = xs[i].floor%3, []string{"Oslo", "Bergen", "Trondheim", "Bodø"}[xs[i].rooms%4]
		}
	}
	return xs
}

func TestSortBySeveralFieldsIsRightAndNeedsFewComparisons(t *testing.T) {
	input := makeFlatsInFewPlaces(20_000)
	for name, compare := range bySeveralFields {
		requireFlatsSort(t, input, compare, onPool(t, 3))
		require.Less(t, callsAnElement(slices.Clone(input), compare), 7.0, name)
	}
}

// byOtherMeans holds orders that no field predicts, or that one only seems to.
var byOtherMeans = map[string]func(a, b flat) int{
	"pointer": func(a, b flat) int { return cmp.Compare(*a.owner, *b.owner) },
	"by turns": func(a, b flat) int {
		return cmp.Or(int(a.floor)-int(b.floor), cmp.Compare(b.price, a.price)*(int(a.floor&7+7)/8*2-1))
	},
	"coarse":  func(a, b flat) int { return cmp.Compare(a.price>>2, b.price>>2) },
	"low bit": func(a, b flat) int { return cmp.Compare(a.price^1, b.price^1) },
	"exceptions": func(a, b flat) int {
		pinned := func(x flat) int { return min(int(x.rooms%256), 1) }
		return cmp.Or(pinned(a)-pinned(b), cmp.Compare(a.price, b.price))
	},
	"extreme results": func(a, b flat) int {
		return []int{math.MinInt, 0, math.MaxInt}[1+cmp.Compare(*a.owner, *b.owner)]
	},
}

// requireFuncSorts checks both sorts on input, whose elements know their place.
func requireFuncSorts[E comparable](t require.TestingT, input []E, place func(E) int, compare func(a, b E) int, opts ...forkjoin.Option) {
	stable, unstable := slices.Clone(input), slices.Clone(input)
	forkjoin.SortStableFunc(stable, compare, opts...)
	order := make([]int, len(input))
	for i, x := range stable {
		order[i] = place(x)
	}
	requireStableOrder(t, order, len(input), func(i, j int) int { return compare(input[i], input[j]) })

	forkjoin.SortFunc(unstable, compare, opts...)
	require.Zero(t, slices.CompareFunc(stable, unstable, compare))
	requirePermutation(t, unstable, place)
}

func requirePermutation[E any](t require.TestingT, xs []E, place func(E) int) {
	seen := make([]bool, len(xs))
	for _, x := range xs {
		seen[place(x)] = true
	}
	require.False(t, slices.Contains(seen, false), "an element is lost")
}

func placeOfPair(p sortinput.Pair) int { return int(p.Value) }

func TestComparatorSortsMatchSlicesInEveryOrder(t *testing.T) {
	orders := maps.Clone(byField)
	maps.Copy(orders, bySeveralFields)
	maps.Copy(orders, byOtherMeans)
	for name, compare := range orders {
		t.Run(name, func(t *testing.T) { requireFlatsSort(t, makeFlats(9000, 500, 1), compare, onPool(t, 3)) })
	}
	seeded.CheckFew(t, 70, func(t *rapid.T) {
		compare := orders[rapid.SampledFrom(slices.Sorted(maps.Keys(orders))).Draw(t, "order")]
		n := drawLengthBeside(t, 2048, 256, sortkit.ParallelMin, 2, 700)
		spread := rapid.SampledFrom([]int64{1 << 62, 3, 100, 5000}).Draw(t, "spread")
		xs := makeFlats(n, spread, rapid.Uint64().Draw(t, "seed"))
		addRuns(t, xs, compare)
		requireFlatsSort(t, xs, compare, drawSortPool(t))
	})
}

func requireFlatsSort(t require.TestingT, xs []flat, compare func(a, b flat) int, on forkjoin.Option) {
	for i := range xs {
		xs[i].place = i
	}
	requireFuncSorts(t, xs, func(x flat) int { return x.place }, compare, on)
}

func TestComparatorSortsMatchSlicesAroundEveryThreshold(t *testing.T) {
	onEachPath(t, comparatorSortsMatchSlicesAroundEveryThreshold)
}

func comparatorSortsMatchSlicesAroundEveryThreshold(t *testing.T) {
	seeded.CheckFew(t, 15, func(t *rapid.T) {
		shapes := sortinput.Pairs()
		shape, _ := sortinput.Find(shapes, rapid.SampledFrom(sortinput.Names(shapes)).Draw(t, "shape"))
		xs := shape.Make(drawLengthBeside(t, 1<<14, 2048, sortkit.ParallelMin, 256, 1<<15, 2), rapid.Uint64().Draw(t, "seed"))
		addRuns(t, xs, sortinput.ComparePairs)
		for i := range xs {
			xs[i].Value = uint64(i)
		}
		requireFuncSorts(t, xs, placeOfPair, sortinput.ComparePairs, drawSortPool(t))
	})
}

func TestComparatorSortsHandleEveryShape(t *testing.T) {
	for _, shape := range sortinput.Pairs() {
		t.Run(shape.Name, func(t *testing.T) {
			requireFuncSorts(t, shape.Make(40_000, 1), placeOfPair, sortinput.ComparePairs, onPool(t, 4))
		})
	}
}

// Only here are a pass's chunks smaller than those of the spare copy.
func TestComparatorSortHandlesALongInputOnAWidePool(t *testing.T) {
	input := sortinput.Pairs()[0].Make(140_001, 1)
	xs, order := slices.Clone(input), make([]int, len(input))
	forkjoin.SortStableFunc(xs, sortinput.ComparePairs, onPool(t, 16))
	for i, x := range xs {
		order[i] = placeOfPair(x)
	}
	requireStableOrder(t, order, len(input), func(i, j int) int { return sortinput.ComparePairs(input[i], input[j]) })
}

// callsAnElement returns how often a stable sort of xs calls compare, for each element.
func callsAnElement[E any](xs []E, compare func(a, b E) int) float64 {
	var calls atomic.Int64
	forkjoin.SortStableFunc(xs, func(a, b E) int {
		calls.Add(1)
		return compare(a, b)
	})
	return float64(calls.Load()) / float64(len(xs))
}

func TestSortByAFieldNeedsFewComparisons(t *testing.T) {
	input := makeFlats(10_000, 1<<14, 0)
	for name, compare := range byField {
		require.Less(t, callsAnElement(slices.Clone(input), compare), 5.0, name)
	}
}

func TestComparatorSortUsesExistingOrder(t *testing.T) {
	// Through pointers, so that no field helps.
	for name, most := range map[string]float64{
		"sorted": 1, "reversed": 1, "equal": 1, "organ-pipe": 2.1, "random-tail": 3, "almost-sorted": 4,
	} {
		shape, _ := sortinput.Find(sortinput.Numbers[uint64](), name)
		var xs []*uint64
		for _, x := range shape.Make(40_000, 1) {
			xs = append(xs, &x)
		}
		require.LessOrEqual(t, callsAnElement(xs, func(a, b *uint64) int { return cmp.Compare(*a, *b) }), most, name)
	}
}

// Runs that interleave are cut at common values, whose ties lie in every run.
func TestInterleavingRunsAreSortedStablyInOnePass(t *testing.T) {
	eight, _ := sortinput.Find(sortinput.Pairs(), "few-runs")
	require.Less(t, callsAnElement(eight.Make(40_000, 1), sortinput.ComparePairs), 2.5, "merging takes four")

	for _, spread := range []int64{40, 1 << 40} {
		for _, runs := range []int{3, 8, 300} {
			for _, name := range []string{"descending int64", "string"} {
				xs := makeFlats(20_000, spread, 0)
				for run := range slices.Chunk(xs, len(xs)/runs+1) {
					slices.SortFunc(run, byField[name])
				}
				requireFlatsSort(t, xs, byField[name], onPool(t, 3))
				cities := make([]string, len(xs))
				for i, x := range xs {
					cities[i] = x.city
				}
				requireStableByKey[int32](t, cities)
			}
		}
	}
}

func TestSortFuncWeavesRunsThatACommonValueHid(t *testing.T) {
	runs, _ := sortinput.Find(sortinput.Pairs(), "few-runs")
	xs := make([]sortinput.Pair, 10*20_000)
	for i, x := range runs.Make(len(xs)/10, 1) {
		xs[10*i].Key = x.Key
	}
	for i := range xs {
		xs[i].Value = uint64(i)
	}
	requireFuncSorts(t, xs, placeOfPair, sortinput.ComparePairs, onPool(t, 1))
}

func TestTiedElementsCostAtMostOneMoreCall(t *testing.T) {
	shape, _ := sortinput.Find(sortinput.Pairs(), "distinct16")
	require.Less(t, callsAnElement(shape.Make(40_000, 1), sortinput.ComparePairs), 2.2)
	// Five steps of a search among 16 splitters, and one to show the tie.
	require.Less(t, callsAnElement(shape.Make(40_000, 1), byHashOfKey), 6.2)
}

func TestSortFuncCallsAboutOnceAnElementWhenOneValueDominates(t *testing.T) {
	shape, _ := sortinput.Find(sortinput.Pairs(), "dominant99")
	xs, calls := shape.Make(40_000, 1), 0
	forkjoin.SortFunc(xs, func(a, b sortinput.Pair) int { calls++; return byHashOfKey(a, b) }, onPool(t, 1))
	require.Less(t, calls, len(xs)*13/10)
	require.True(t, slices.IsSortedFunc(xs, byHashOfKey))
}

func TestShortStableSortCallsAboutOnceAnElementWhenOneValueDominates(t *testing.T) {
	shape, _ := sortinput.Find(sortinput.Pairs(), "dominant95")
	input, calls := shape.Make(3000, 1), 0
	xs := slices.Clone(input)
	synctest.Test(t, func(*testing.T) {
		forkjoin.SortStableFunc(xs, func(a, b sortinput.Pair) int { calls++; return byHashOfKey(a, b) })
	})
	require.Less(t, calls, 2*len(xs))
	requireStableOrder(t, forkjoin.Map(xs, placeOfPair), len(xs), func(i, j int) int { return byHashOfKey(input[i], input[j]) })
}

func TestSortFuncOrdersSmallElementsByEveryKindOfField(t *testing.T) {
	type small struct {
		narrow int8
		short  uint16
		single float32
		double float64
	}
	r := rand.New(rand.NewPCG(1, 1))
	input := make([]small, 20_000)
	for i := range input {
		input[i] = small{int8(r.Uint32()), uint16(r.Uint32()), float32(r.NormFloat64() - 1), r.NormFloat64() + 0.5}
	}
	for i, compare := range []func(a, b small) int{
		func(a, b small) int { return cmp.Compare(a.narrow, b.narrow) },
		func(a, b small) int { return cmp.Compare(b.short, a.short) },
		func(a, b small) int { return cmp.Compare(a.single, b.single) },
		func(a, b small) int { return cmp.Compare(b.double, a.double) },
	} {
		xs, calls := slices.Clone(input), 0
		forkjoin.SortFunc(xs, func(a, b small) int { calls++; return compare(a, b) }, onPool(t, 1))
		require.True(t, slices.IsSortedFunc(xs, compare), i)
		require.Less(t, calls, len(xs)*22/10, "order %d: a wrong partition is mended by merging", i)
	}
}
