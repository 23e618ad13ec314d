package runs

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/bench/sortinput"
	"github.com/magpie/magpie/internal/sched"
)

func TestOnlyStraysReachTheGeneralSort(t *testing.T) {
	const n = 40_000
	for name, most := range map[string]int{
		"equal": 0, "sorted": 0, "reversed": 0, "organ-pipe": 0, "few-runs": n / 100, "almost-sorted": 4 * 200, "random-tail": 2 * n / 100,
	} {
		shape, _ := sortinput.Find(sortinput.Numbers[float64](), name)
		for _, backwards := range []bool{false, true} {
			xs := shape.Make(n, 1)
			want := slices.Sorted(slices.Values(xs))
			if backwards {
				slices.Reverse(xs)
			}
			handedOn := 0
			SortNumbers(nil, xs, 8, func(_ *sched.Worker, rest []float64) {
				handedOn += len(rest)
				slices.Sort(rest)
			})
			require.True(t, slices.Equal(want, xs), name)
			require.LessOrEqual(t, handedOn, most, name)
		}
	}
}
