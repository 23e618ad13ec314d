package executor

import (
	"context"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestLimitsAndSumsSurviveCountersThatWrap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := New(Config{Places: 2, Queue: 3})
		e.counts = Counts{Submitted: math.MaxUint64 - 1, Completed: math.MaxUint64 - 1, Rejected: math.MaxUint64}
		for range 7 {
			_ = e.goWithoutOptions(t.Context(), func(context.Context) { time.Sleep(time.Second) }, Try)
		}
		s := e.Stats()
		require.Equal(t, []int{2, 3}, []int{s.Active, s.Queued})
		require.EqualValues(t, 5, s.Submitted-s.Completed)
		require.NoError(t, e.Drain(t.Context()))
		s = e.Stats()
		require.Equal(t, []uint64{3, 3, 1}, []uint64{s.Submitted, s.Completed, s.Rejected})
	})
}

// The public tests of bursts rely on this.
func TestBurstOpensTheInboxAndAnIdlePoolHasItClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := New(Config{Places: 1, Queue: 1000})
		for range 300 {
			require.NoError(t, e.goWithoutOptions(t.Context(), func(context.Context) { time.Sleep(time.Second) }, Try))
		}
		require.True(t, e.inbox.open.Load())
		time.Sleep(time.Hour)
		require.False(t, e.inbox.open.Load())
		require.EqualValues(t, 300, e.Stats().Completed)
	})
}
