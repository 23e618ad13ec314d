package blocking_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
)

func TestBatchKeepsOrderAndItsOwnLimit(t *testing.T) {
	inBubble(t, 8, 0, func(t *testing.T, p *fixture) {
		var running pooltest.Gauge
		got, err := blocking.MapErr(t.Context(), p.Pool, []int{6, 5, 4, 3, 2, 1}, func(_ context.Context, n int) (int, error) {
			running.Sleep(time.Duration(n) * time.Second)
			return n * n, nil
		}, blocking.Limit(3))
		require.NoError(t, err)
		require.Equal(t, []int{36, 25, 16, 9, 4, 1}, got)
		require.Equal(t, 3, running.Peak())
	}, blocking.FullPolicy(blocking.Reject))
}

func TestBatchStopsAtTheFirstErrorAndWaitsForRunningTasks(t *testing.T) {
	for _, fail := range []func() error{func() error { return errBoom }, func() error { panic(errBoom) }} {
		inBubble(t, 3, 10, func(t *testing.T, p *fixture) {
			var started, ended atomic.Int64
			err := blocking.ForEach(t.Context(), p.Pool, make([]int, 100), func(ctx context.Context, i, _ int) error {
				started.Add(1)
				defer ended.Add(1)
				if i == 1 {
					time.Sleep(time.Second)
					return fail()
				}
				<-ctx.Done()
				time.Sleep(time.Duration(i) * time.Second)
				return ctx.Err()
			})
			require.ErrorIs(t, err, errBoom)
			require.Equal(t, []int64{3, 3}, []int64{started.Load(), ended.Load()})
		})
	}
}

func TestBatchNeverPassesOffAPartialResult(t *testing.T) {
	slow := func(ctx context.Context, _ int) (int, error) {
		time.Sleep(time.Second)
		return 1, ctx.Err()
	}
	for want, policy := range map[error]blocking.Policy{blocking.ErrFull: blocking.Reject, blocking.ErrDropped: blocking.DropOldest, context.DeadlineExceeded: blocking.Wait} {
		inBubble(t, 1, 0, func(t *testing.T, p *fixture) {
			if policy != blocking.Wait {
				p.fill(1)
			}
			got, err := blocking.MapErr(t.Context(), p.Pool, make([]int, 5), slow, blocking.Timeout(1500*time.Millisecond))
			require.ErrorIs(t, err, want)
			require.Equal(t, policy != blocking.Wait, errors.Is(err, blocking.ErrNotStarted))
			require.Nil(t, got)
		}, blocking.FullPolicy(policy))
	}
	_, err := blocking.MapErr(t.Context(), newFixture(t, 1, 0).Pool, nil, slow, blocking.Limit(0))
	require.ErrorContains(t, err, "Limit is 0")
}

func TestNestedBatchesFinishOnOneWorker(t *testing.T) {
	for _, queue := range []int{0, 2, 100} {
		inBubble(t, 1, queue, func(t *testing.T, p *fixture) {
			var running pooltest.Gauge
			var leaves atomic.Int64
			var fanOut func(ctx context.Context, levels int) error
			fanOut = func(ctx context.Context, levels int) error {
				if levels == 0 {
					running.Sleep(time.Second)
					leaves.Add(1)
					return nil
				}
				return blocking.ForEach(ctx, p.Pool, make([]int, 4), func(ctx context.Context, _, _ int) error {
					return fanOut(ctx, levels-1)
				}, blocking.Limit(3))
			}
			require.NoError(t, fanOut(t.Context(), 3))
			require.EqualValues(t, 64, leaves.Load())
			require.Equal(t, 1, running.Peak())
		})
	}
}
