package explore

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

// Threads of a failed run stay parked for good.
func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/magpie/magpie/internal/check/explore.(*run).live"))
}

func lostUpdate() {
	n := 0
	for range 2 {
		Go(func() {
			seen := n
			Yield()
			n = seen + 1
		})
	}
	AtRest(func() { require.Equal(T, 2, n) })
}

func TestALostUpdateNeedsOnePreemptionAndReplays(t *testing.T) {
	_, failure := Exhaust(0, lostUpdate)
	require.Nil(t, failure)
	require.NotNil(t, Sample(100, lostUpdate))

	_, failure = Exhaust(1, lostUpdate)
	require.NotNil(t, failure)
	schedule, err := parseSchedule(failure.Schedule.String())
	require.NoError(t, err)
	steps, err := Replay(schedule, lostUpdate)
	require.ErrorContains(t, err, "Not equal")
	require.Contains(t, steps, "explore/explore_test.go:")
}

func TestEnoughPreemptionsReachEveryInterleaving(t *testing.T) {
	orders := map[string]bool{}
	_, failure := Exhaust(4, func() {
		order := ""
		for _, name := range []string{"a", "b"} {
			Go(func() {
				for range 3 {
					Yield()
					order += name
				}
			})
		}
		AtRest(func() { orders[order] = true })
	})
	require.Nil(t, failure)
	require.Len(t, orders, 20) // 6 choose 3
}

func TestDeadlockAndLivelockAreFailures(t *testing.T) {
	_, failure := Exhaust(0, func() { Await(func() bool { return false }) })
	require.ErrorContains(t, failure.Cause, "deadlock")
	_, failure = Exhaust(0, func() {
		for {
			Yield()
		}
	})
	require.ErrorContains(t, failure.Cause, "livelock")
}
