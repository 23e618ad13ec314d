package forkjoin_test

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/seeded"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// A keyColumn is one field of every item's key.
type keyColumn struct {
	add     func(k *forkjoin.Key, i int)
	compare func(i, j int) int
}

func keyColumnOf[T any](values []T, add func(*forkjoin.Key, T) *forkjoin.Key, compare func(a, b T) int) keyColumn {
	return keyColumn{
		func(k *forkjoin.Key, i int) { add(k, values[i]) },
		func(i, j int) int { return compare(values[i], values[j]) },
	}
}

// drawKeyColumn draws n values of one kind. Many are equal, or at the kind's limits.
func drawKeyColumn(t *rapid.T, n int) keyColumn {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed of values"), 0))
	randomShare := rapid.SampledFrom([]float64{0, 0.5, 1}).Draw(t, "share of random values")
	switch rapid.IntRange(0, 6).Draw(t, "kind") {
	case 0:
		return keyColumnOf(drawTexts(t, n), (*forkjoin.Key).String, strings.Compare)
	case 1:
		values := edgesOrRandom(r, n, randomShare, func() []byte { return []byte{byte(r.Uint32()), byte(r.Uint32())} },
			nil, []byte{0}, []byte{0, 0}, []byte{0, 1}, []byte{1}, []byte{255}, []byte{255, 255})
		return keyColumnOf(values, (*forkjoin.Key).Bytes, bytes.Compare)
	case 2:
		values := edgesOrRandom(r, n, randomShare, func() int64 { return int64(r.Uint64()) >> r.IntN(64) }, math.MinInt64, -256, -1, 0, 255, math.MaxInt64)
		return keyColumnOf(values, (*forkjoin.Key).Int, cmp.Compare)
	case 3:
		return keyColumnOf(edgesOrRandom(r, n, randomShare, r.Uint64, 0, 256, 1<<63, math.MaxUint64), (*forkjoin.Key).Uint, cmp.Compare)
	case 4:
		values := edgesOrRandom(r, n, randomShare, r.NormFloat64, math.NaN(), -math.NaN(), math.Inf(-1), math.Copysign(0, -1), 0, math.Inf(1))
		return keyColumnOf(values, (*forkjoin.Key).Float, cmp.Compare)
	case 5:
		values := edgesOrRandom(r, n, randomShare, func() time.Time { return time.Unix(r.Int64N(9)-4, r.Int64N(1e9)) },
			time.Time{}, time.Unix(0, 0), time.Unix(0, 0).In(time.FixedZone("east", 3600)), time.Date(9999, 1, 1, 0, 0, 0, 1, time.UTC))
		return keyColumnOf(values, (*forkjoin.Key).Time, time.Time.Compare)
	}
	return keyColumnOf(edgesOrRandom(r, n, 0, nil, 0, 1), func(k *forkjoin.Key, x int) *forkjoin.Key { return k.Bool(x == 1) }, cmp.Compare)
}

func edgesOrRandom[T any](r *rand.Rand, n int, randomShare float64, random func() T, edges ...T) []T {
	values := make([]T, n)
	for i := range values {
		if values[i] = edges[r.IntN(len(edges))]; r.Float64() < randomShare {
			values[i] = random()
		}
	}
	return values
}

func TestCompoundKeysGiveTheStableOrderOfTheirFields(t *testing.T) {
	onEachPath(t, compoundKeysGiveTheStableOrder)
}

func compoundKeysGiveTheStableOrder(t *testing.T) {
	seeded.CheckFew(t, 20, func(t *rapid.T) {
		n := drawLengthBeside(t, 300, 16, sortkit.MaxWords, 2, 2*sortkit.MaxWords, 33_000)
		columns := make([]keyColumn, rapid.SampledFrom([]int{2, 1, 3, 1, 0, 5}).Draw(t, "fields"))
		for c := range columns {
			up := drawKeyColumn(t, n)
			if columns[c] = up; rapid.Bool().Draw(t, "descending") {
				columns[c] = keyColumn{func(k *forkjoin.Key, i int) { up.add(k.Desc(), i) }, func(i, j int) int { return up.compare(j, i) }}
			}
		}
		calls := make([]int, n)
		key := func(k *forkjoin.Key, i int) {
			calls[i]++
			for _, column := range columns {
				column.add(k, i)
			}
		}
		on, xs := drawSortPool(t), indexesBelow(n)
		forkjoin.SortByKeys(xs, key, on)
		requireStableOrder(t, xs, n, func(i, j int) (order int) {
			for _, column := range columns {
				order = cmp.Or(order, column.compare(i, j))
			}
			return order
		})
		require.True(t, slices.Equal(xs, forkjoin.SortedIndexes(n, key, on)))
		require.False(t, slices.ContainsFunc(calls, func(n int) bool { return n != 2 }), "one key call each, in each sort")
	})
}

// Keys of eight bytes are sorted as numbers, but only if every one is.
func TestOneLongerKeyAmongLoneNumbersKeepsItsSecondField(t *testing.T) {
	const n = 40_000
	for _, longer := range []int{-1, 0, 5, n - 3} {
		order := forkjoin.SortedIndexes(n, func(k *forkjoin.Key, i int) {
			if k.Int(int64(i%2 - 1)); i == longer {
				k.Bool(false)
			}
		})
		rank := func(i int) int { return i%2*2 + sortkit.One(i == longer) }
		requireStableOrder(t, order, n, func(i, j int) int { return rank(i) - rank(j) })
	}
}

func TestKeyThatRunsOutOfFieldsComesFirst(t *testing.T) {
	for _, n := range []int{12, 1000, 40_000} {
		r := rand.New(rand.NewPCG(1, 1))
		versions := make([][]uint64, n)
		for i := range versions {
			versions[i] = edgesOrRandom(r, r.IntN(4), 0, nil, uint64(0), 1)
		}
		order := forkjoin.SortedIndexes(n, func(k *forkjoin.Key, i int) {
			for _, part := range versions[i] {
				k.Uint(part)
			}
			k.Desc() // has no field, and must not reach the next key
		})
		requireStableOrder(t, order, n, func(i, j int) int { return slices.Compare(versions[i], versions[j]) })
	}
}

func TestPanicInCompoundKeyReachesCallerAndMovesNothing(t *testing.T) {
	for _, n := range []int{10, 1000, 40_000} {
		xs := indexesBelow(n)
		var calls atomic.Int64
		raised := panicOf(t, func() {
			forkjoin.SortByKeys(xs, func(k *forkjoin.Key, x int) {
				if k.Desc().Int(int64(x)); calls.Add(1) == int64(n) {
					panic(errBoom)
				}
			})
		})
		require.Equal(t, errBoom, raised.Value)
		require.True(t, slices.Equal(indexesBelow(n), xs))
	}
}

func TestSortedIndexesRefusesANegativeLength(t *testing.T) {
	require.PanicsWithValue(t, "forkjoin: SortedIndexes of a negative number of items", func() { forkjoin.SortedIndexes(-1, nil) })
}
