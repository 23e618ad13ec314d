//go:build !race

// Under the race detector a sync.Pool drops what it is given at random, and the
// sorts' working memory is allocated over and over.

package forkjoin_test

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/sortinput"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

func requireAboutOneCopy[E any](t *testing.T, shapes []sortinput.Shape[E], tables int, sort func([]E)) {
	for _, shape := range shapes {
		xs := shape.Make(1<<18, 1)
		oneCopy := len(xs) * int(unsafe.Sizeof(xs[0]))
		scratch := runtime.GOMAXPROCS(0) * int(unsafe.Sizeof(sortkit.Scratch{}))
		require.Less(t, bytesAllocatedBy(func() { sort(xs) }), oneCopy*11/10+tables*len(xs)+scratch, shape.Name)
	}
}

func TestStringAndComparatorSortsAllocateAboutOneCopy(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection would free the working memory midway
	on := onPool(t, 1)
	requireAboutOneCopy(t, sortinput.Strings(), 0, func(xs []string) { forkjoin.Sort(xs, on) })
	requireAboutOneCopy(t, sortinput.Pairs(), 0, func(xs []sortinput.Pair) { forkjoin.SortStableFunc(xs, sortinput.ComparePairs, on) })
	// Tables weigh most beside small elements, in a stable sort that no field guides.
	requireAboutOneCopy(t, sortinput.Numbers[uint16]()[:1], 4, func(xs []uint16) {
		forkjoin.SortStableFunc(xs, func(a, b uint16) int { return int(a*77) - int(b*77) }, on)
	})
}

func TestSortFuncByANumberFieldNeedsNoCopy(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	xs, on := sortinput.Pairs()[0].Make(1<<18, 1), onPool(t, 1)
	require.Less(t, bytesAllocatedBy(func() { forkjoin.SortFunc(xs, sortinput.ComparePairs, on) }), 4*len(xs))
}

func TestShortSortByACostlyComparatorDoesNotCopyLargeElements(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	synctest.Test(t, func(t *testing.T) {
		type record struct {
			sortinput.Pair
			_ [8 << 10]byte
		}
		xs, on := make([]record, 300), onPool(t, 1)
		for i, pair := range sortinput.Pairs()[0].Make(len(xs), 1) {
			xs[i].Pair = pair
		}
		compare := func(a, b record) int { return byHashOfKey(a.Pair, b.Pair) }
		allocated := bytesAllocatedBy(func() { forkjoin.SortStableFunc(xs, slowly(compare), on) })
		require.True(t, slices.IsSortedFunc(xs, compare))
		require.Less(t, allocated, len(xs)*int(unsafe.Sizeof(xs[0]))/2)
	})
}

func TestSortsKeepNoStringAlive(t *testing.T) {
	for name, sort := range map[string]func([]string){
		"Sort":      func(xs []string) { forkjoin.Sort(xs) },
		"SortFunc":  func(xs []string) { forkjoin.SortFunc(xs, strings.Compare) },
		"SortByKey": func(xs []string) { forkjoin.SortByKey(xs, func(s string) string { return s }) },
	} {
		for _, n := range []int{3000, 20_000} {
			text := strings.Join(sortinput.Strings()[0].Make(n, 1), " ")
			alive := weak.Make(unsafe.StringData(text))
			sort(slices.Collect(strings.FieldsSeq(text)))
			runtime.GC()
			require.Nil(t, alive.Value(), name)
		}
	}
}
