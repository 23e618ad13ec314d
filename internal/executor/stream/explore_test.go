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

// mapping returns a scenario of n items on two workers, in which a lost wake-up is a deadlock.
func mapping(t *testing.T, n int, s settings, f func(i int)) func() {
	s.workers = 2
	return func() {
		calls := make([]int, n)
		got, errs := drain(forkjoin.Stream(context.Background(), upTo(n), func(_ context.Context, i int) (int, error) {
			calls[i]++
			f(i)
			return i, nil
		}, s.forkjoin(t)...))
		require.Empty(explore.T, errs)
		require.Equal(explore.T, numbers(n), got)
		require.Equal(explore.T, slices.Repeat([]int{1}, n), calls)
	}
}

// Two preemptions give this scenario too many schedules to try them all.
func TestExploreAWorkerLeavingAgainstTheNextItem(t *testing.T) {
	for _, unordered := range []bool{false, true} { // the consumer may map an item, or never does
		scenario := mapping(t, 2, settings{window: 1, unordered: unordered}, func(int) {})
		_, failure := explore.Exhaust(1, scenario)
		require.Nil(t, failure)
		require.Nil(t, explore.Sample(5000, scenario))
	}
}

func TestExploreResultsThatOvertakeEachOther(t *testing.T) {
	explore.Check(t, mapping(t, 2, settings{window: 2}, func(i int) { explore.Sleep(time.Duration(1-i) * ms) }))
}

// The later items are taken in runs, which the timer takes apart.
func TestExploreTheTimerAgainstAWorkerInARun(t *testing.T) {
	require.Nil(t, explore.Sample(2000, mapping(t, 40, settings{window: 32}, func(i int) {
		if i > 32 {
			explore.Advance(ms)
		}
	})))
}
