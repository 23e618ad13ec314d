package main

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/forkjoin"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTreeAgreesWithLookingAtEveryPoint(t *testing.T) {
	t.Run("floats", requireNearest[float64])
	t.Run("integers, with ties", requireNearest[int32])
}

func requireNearest[C coordinate](t *testing.T) {
	for _, n := range []int{1, 2, 10, 10_000} {
		points, queries := randomPoints[C](n), randomPoints[C](50)
		tree, err := build(t.Context(), slices.Clone(points))
		require.NoError(t, err)
		for i, got := range forkjoin.Map(queries, tree.distanceTo) {
			want := math.Inf(1)
			for _, p := range points {
				want = min(want, squaredDistance(p, queries[i]))
			}
			require.InDelta(t, math.Sqrt(want), got, 1e-9)
		}
	}
}
