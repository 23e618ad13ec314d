//go:build explore

package stream_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/explore"
)

// exploreStream checks a stream of n items on two workers, where a lost wake-up is a deadlock.
func exploreStream(t *testing.T, n, window int, f func(i int)) {
	explore.Check(t, func() {
		calls := make([]int, n)
		got, errs := drain(forkjoin.Stream(context.Background(), upTo(n), func(_ context.Context, i int) (int, error) {
			calls[i]++
			f(i)
			return i, nil
		}, settings{workers: 2, window: window}.forkjoin(t)...))
		require.Empty(explore.T, errs)
		require.Equal(explore.T, numbers(n), got)
		require.Equal(explore.T, slices.Repeat([]int{1}, n), calls)
	})
}

func TestExploreAWorkerLeavingAgainstTheNextItem(t *testing.T) {
	exploreStream(t, 2, 1, func(int) {})
}

func TestExploreResultsThatOvertakeEachOther(t *testing.T) {
	exploreStream(t, 2, 2, func(i int) { explore.Sleep(time.Duration(1-i) * ms) })
}
