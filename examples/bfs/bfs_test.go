package bfs_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/examples/bfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func ExampleLevels() {
	fmt.Println(bfs.Levels(context.Background(), bfs.New(5, []int32{0, 1, 1, 2, 0, 3}), 0))
	// Output: [1 2 3 2 0] <nil>
}

func TestLevelsOfAGridAreItsManhattanDistances(t *testing.T) {
	const side = 300
	levels, err := bfs.Levels(t.Context(), bfs.Grid(side), 0)
	require.NoError(t, err)
	want := make([]int32, side*side)
	for node := range want {
		want[node] = int32(1 + node/side + node%side)
	}
	require.True(t, slices.Equal(want, levels))
}

func TestLevelsOfAPowerLawGraphAgreeWithAQueue(t *testing.T) {
	g := bfs.PowerLaw(50_000, 4, 1)
	levels, err := bfs.Levels(t.Context(), g, 777)
	require.NoError(t, err)
	require.True(t, slices.Equal(bfs.SerialLevels(g, 777), levels))
	require.NotContains(t, levels, int32(0))
}
