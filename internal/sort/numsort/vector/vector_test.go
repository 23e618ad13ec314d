package vector

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/bench/sortinput"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

func TestSortsEveryLengthAndTouchesNothingElse(t *testing.T) {
	t.Run("int32", sortsEveryLength[int32])
	t.Run("uint32", sortsEveryLength[uint32])
	t.Run("int64", sortsEveryLength[int64])
	t.Run("uint64", sortsEveryLength[uint64])
}

func TestPartitionsEveryLengthAndTouchesNothingElse(t *testing.T) {
	t.Run("int32", partitionsEveryLength[int32])
	t.Run("uint32", partitionsEveryLength[uint32])
	t.Run("int64", partitionsEveryLength[int64])
	t.Run("uint64", partitionsEveryLength[uint64])
}

func sortsEveryLength[E sortkit.Integer](t *testing.T) {
	if !Sorts[E]() {
		t.Skip("needs AVX-512")
	}
	forLengths(t, 0, Short[E](), func(xs []E) {
		Sort(xs)
		require.True(t, slices.IsSorted(xs), "%d items", len(xs))
	})
}

func partitionsEveryLength[E sortkit.Integer](t *testing.T) {
	if !Partitions[E]() {
		t.Skip("needs AVX2")
	}
	defer func() { Level = supported() }()
	for ; Level > None; Level-- {
		forLengths(t, Short[E](), 2*Short[E]()+1, func(xs []E) {
			pivot := xs[len(xs)/2]
			small := Partition(xs, pivot)
			require.True(t, small == 0 || slices.Max(xs[:small]) < pivot, "%d items", len(xs))
			require.Equal(t, pivot, slices.Min(xs[small:]), "%d items", len(xs))
		})
	}
}

// forLengths checks that permute keeps its items and leaves their neighbours alone.
func forLengths[E sortkit.Integer](t *testing.T, shortest, longest int, permute func([]E)) {
	const margin = 20
	for _, name := range []string{"uniform", "distinct16", "reversed"} {
		shape, _ := sortinput.Find(sortinput.Numbers[E](), name)
		for n := shortest; n <= longest; n++ {
			got := shape.Make(n+2*margin, 1)
			want := slices.Clone(got)
			permute(got[margin : margin+n])
			slices.Sort(got[margin : margin+n])
			slices.Sort(want[margin : margin+n])
			require.True(t, slices.Equal(want, got), "%d %s items", n, name)
		}
	}
}
