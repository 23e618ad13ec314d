package sortkit

import (
	"reflect"
	"runtime"
	"slices"
	"testing"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/bench/sortinput"
)

func TestHasPointersKnowsEveryKindThatTheCollectorFollows(t *testing.T) {
	for _, v := range []any{
		"", new(int), []int{}, map[int]int{}, func() {}, make(chan int), unsafe.Pointer(nil),
		[2]*int{}, struct{ a any }{}, sortinput.Record{},
	} {
		require.True(t, HasPointers(reflect.TypeOf(v)), "%T", v)
	}
	for _, v := range []any{true, uintptr(0), 1i, [3]float32{}, sortinput.Pair{}} {
		require.False(t, HasPointers(reflect.TypeOf(v)), "%T", v)
	}
}

// If this fails on a new Go, the sorts are still right but scale less far.
func TestBuilderStillLendsItsBuffer(t *testing.T) {
	require.NotNil(t, unclearedBytes(unclearedMin))
}

func TestUnclearedSlicesOutliveCollectionsAndDoNotOverlap(t *testing.T) {
	var all [][]uint64
	for i := range 8 {
		xs := Uncleared[uint64](unclearedMin/8 + i - 2)
		require.Len(t, xs, cap(xs))
		copy(xs, slices.Repeat([]uint64{uint64(i)}, len(xs)))
		all = append(all, xs)
		runtime.GC()
	}
	for i, xs := range all {
		require.Equal(t, []uint64{uint64(i)}, slices.Compact(xs))
	}
}

func TestUnclearedPointersAreSeenByTheCollector(t *testing.T) {
	xs := Uncleared[*[64]byte](unclearedMin)
	xs[1] = new([64]byte)
	alive := weak.Make(xs[1])
	runtime.GC()
	require.Same(t, xs[1], alive.Value())
}
