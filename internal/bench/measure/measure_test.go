package measure

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestSlowTrialRunsLessOftenAndThroughoutTheRounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order strings.Builder
		trial := func(name string, cost time.Duration) Trial {
			return func() (time.Duration, error) {
				order.WriteString(name)
				time.Sleep(cost)
				return cost, nil
			}
		}
		plan := Plan{MinRuns: 3, MaxRuns: 6, Budget: time.Second}
		times, err := Interleave(t.Context(), plan, []Trial{trial("f", time.Millisecond), trial("S", time.Minute)})
		require.NoError(t, err)
		require.Len(t, times[0], 6)
		require.Equal(t, []time.Duration{time.Minute, time.Minute, time.Minute}, times[1])
		require.Equal(t, "fS"+"fSf"+"fSf"+"fSf", order.String(), "a warm-up, then the slow trial in every other round")
	})
}

func TestWrongAnswerOrCancellationEndsTheRounds(t *testing.T) {
	plan, wrong := Plan{MinRuns: 5, MaxRuns: 5}, errors.New("wrong")
	_, err := Interleave(t.Context(), plan, []Trial{func() (time.Duration, error) { return 0, wrong }})
	require.ErrorIs(t, err, wrong)

	ctx, cancel := context.WithCancel(t.Context())
	calls := 0
	_, err = Interleave(ctx, plan, []Trial{func() (time.Duration, error) { calls++; cancel(); return 0, nil }})
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, 1, calls)
}

func TestSummaryIgnoresAnOutlier(t *testing.T) {
	summary := Summarize([]time.Duration{1100, 900, 1000, 1e9, 800}, 10)
	require.Equal(t, Summary{Nanos: 100, Spread: 0.1, Runs: 5}, summary)
	require.Equal(t, "100 ns ±10%", summary.String())
}

func TestTimeHasThreeDigitsAndAUnit(t *testing.T) {
	for nanos, want := range map[float64]string{0.25: "0.250 ns", 1234: "1.23 µs", 45.67e6: "45.7 ms", 2e9: "2.00 s"} {
		require.Equal(t, want, Time(nanos))
	}
}
