package forkjoin_test

import (
	"cmp"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sort/numsort"
)

// requireLayoutSorts runs every sort that takes any element on n of them, which
// pack makes from a key and a place, and unpack reads.
func requireLayoutSorts[E any](t *testing.T, n int, pack func(key uint64, place int) E, unpack func(E) (key uint64, place int)) {
	r := rand.New(rand.NewPCG(1, 1))
	input := make([]E, n)
	for i := range input {
		input[i] = pack(r.Uint64()>>(r.UintN(2)*56), i)
	}
	key := func(x E) uint64 { key, _ := unpack(x); return key }
	compare := func(a, b E) int { return cmp.Compare(key(a), key(b)) }
	for _, sort := range []func([]E){
		func(xs []E) { forkjoin.SortStableFunc(xs, compare) },
		func(xs []E) { forkjoin.SortByKey(xs, key) },
	} {
		xs := slices.Clone(input)
		sort(xs)
		runtime.GC()
		order := make([]int, n)
		for i := range xs {
			_, order[i] = unpack(xs[i])
		}
		requireStableOrder(t, order, n, func(i, j int) int { return compare(input[i], input[j]) })
	}
}

// The sorts read fields through unsafe pointers, which -race checks, and move
// elements while the collector runs.
func TestSortsTakeElementsOfAnyLayout(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(10))
	type padded struct {
		_     bool
		key   uint64
		place uint16
		_     [0]string
		last  struct{}
	}
	requireLayoutSorts(t, numsort.ParallelMin,
		func(key uint64, place int) padded { return padded{key: key, place: uint16(place), last: struct{}{}} },
		func(x padded) (uint64, int) { return x.key, int(x.place) })

	requireLayoutSorts(t, numsort.ParallelMin, // nine bytes, aligned to one
		func(key uint64, place int) [9]byte { return [9]byte{byte(key), 7: byte(place >> 8), byte(place)} },
		func(x [9]byte) (uint64, int) { return uint64(x[0])<<56 | 1, int(x[7])<<8 | int(x[8]) })

	type huge struct {
		_     [20_000]byte
		key   uint64
		place int
	}
	requireLayoutSorts(t, 260,
		func(key uint64, place int) huge { return huge{key: key, place: place} },
		func(x huge) (uint64, int) { return x.key, x.place })

	pack := func(key uint64, place int) *[2]uint64 { return &[2]uint64{key, uint64(place)} }
	unpack := func(x *[2]uint64) (uint64, int) { return x[0], int(x[1]) }
	requireLayoutSorts(t, 10_000, pack, unpack)
	requireLayoutSorts(t, 10_000,
		func(key uint64, place int) any { return pack(key, place) },
		func(x any) (uint64, int) { return unpack(x.(*[2]uint64)) })
}

func TestComparatorSortsLeaveNilPointersToTheComparator(t *testing.T) {
	value := func(p *int) int { return *cmp.Or(p, new(-1)) }
	xs := make([]*int, 10_000)
	for i := 0; i < len(xs); i += 2 {
		xs[i] = new(i * 7919 % 1000)
	}
	compare := func(a, b *int) int { return value(a) - value(b) }
	forkjoin.SortFunc(xs, compare)
	require.True(t, slices.IsSortedFunc(xs, compare))
}

func TestSortsTakeElementsOfNoSize(t *testing.T) {
	xs := make([]struct{}, numsort.ParallelMin)
	calls, on := 0, onPool(t, 1)
	forkjoin.SortStableFunc(xs, func(_, _ struct{}) int { calls++; return calls%3 - 1 }, on)
	require.Greater(t, calls, len(xs))

	calls = 0
	forkjoin.SortByKey(xs, func(struct{}) int { calls++; return calls * 7919 % 1000 }, on)
	require.Len(t, xs, calls)
	require.Len(t, forkjoin.MergeFunc(xs, xs, func(_, _ struct{}) int { return 0 }), 2*len(xs))
}
