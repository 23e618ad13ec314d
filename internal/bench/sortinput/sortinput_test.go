package sortinput

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSeedDecidesTheInput(t *testing.T) {
	for _, s := range Strings() {
		require.Equal(t, s.Make(100, 1), s.Make(100, 1), s.Name)
		require.NotEqual(t, s.Make(100, 1), s.Make(100, 2), s.Name)
	}
	for _, s := range Records() {
		require.Equal(t, s.Make(100, 1), s.Make(100, 1), s.Name)
		require.NotEqual(t, s.Make(100, 1), s.Make(100, 2), s.Name)
		require.Empty(t, s.Make(0, 1))
		require.Len(t, s.Make(1, 1), 1)
	}
}

func TestOnlyOrderedShapesAreSorted(t *testing.T) {
	t.Run("int8", onlyOrderedShapesAreSorted[int8])
	t.Run("uint16", onlyOrderedShapesAreSorted[uint16])
	t.Run("int64", onlyOrderedShapesAreSorted[int64])
	t.Run("uint64", onlyOrderedShapesAreSorted[uint64])
	t.Run("float64", onlyOrderedShapesAreSorted[float64])
}

func onlyOrderedShapesAreSorted[E Number](t *testing.T) {
	for _, s := range Numbers[E]() {
		xs := s.Make(20_000, 1) // enough that the rarest values occur
		require.Equal(t, s.Name == "sorted" || s.Name == "equal", slices.IsSorted(xs), s.Name)
	}
}

func TestGoSourceHoldsWholeLines(t *testing.T) {
	if testing.Short() {
		t.Skip("reads all of Go's source")
	}
	lines, err := GoSource()
	require.NoError(t, err)
	require.True(t, slices.Contains(lines, "package slices"))
}
