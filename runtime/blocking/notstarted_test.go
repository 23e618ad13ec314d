package blocking_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/runtime/blocking"
)

type limiterFunc func(context.Context) error

func (f limiterFunc) Wait(ctx context.Context) error { return f(ctx) }

// The end of a context wakes both the caller and whatever settles the task. Here
// the second is slow, and the caller must know all the same that the task never runs.
func TestACallWhoseContextEndsBeforeItsStartMatchesErrNotStarted(t *testing.T) {
	slowObserver := blocking.Observer(func(blocking.Observation) { time.Sleep(time.Second) })
	t.Run("in the queue", func(t *testing.T) {
		inBubble(t, 1, 1, func(t *testing.T, f *fixture) {
			f.fill(1)
			ctx, cancel := context.WithCancel(t.Context())
			result := f.submit(ctx, one)
			cancel()
			synctest.Wait()
			_, err := result.Get(ctx)
			require.ErrorIs(t, err, context.Canceled)
			require.ErrorIs(t, err, blocking.ErrNotStarted)
		}, slowObserver)
	})
	t.Run("at the rate limit", func(t *testing.T) {
		inBubble(t, 1, 1, func(t *testing.T, f *fixture) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, err := blocking.Call(ctx, f.Pool, one)
			require.ErrorIs(t, err, context.DeadlineExceeded)
			require.ErrorIs(t, err, blocking.ErrNotStarted)
		}, slowObserver, blocking.RateLimit(limiterFunc(func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })))
	})
}

func TestAWaitThatEndsBeforeATaskWhichMayYetRunDoesNotMatchErrNotStarted(t *testing.T) {
	inBubble(t, 1, 1, func(t *testing.T, f *fixture) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		running := f.submit(ctx, func(context.Context) (int, error) { <-f.gate; return 1, nil })
		queued := f.submit(t.Context(), one)
		_, err := running.Get(ctx)
		require.NotErrorIs(t, err, blocking.ErrNotStarted)
		_, err = queued.Get(ctx)
		require.NotErrorIs(t, err, blocking.ErrNotStarted)
	})
}

func TestALimiterThatPanicsInAcquireCostsNoPlace(t *testing.T) {
	inBubble(t, 1, 0, func(t *testing.T, f *fixture) {
		require.Panics(t, func() { _, _ = f.Acquire(t.Context()) })
		require.Zero(t, f.Stats().Active)
	}, blocking.RateLimit(limiterFunc(func(context.Context) error { panic(errBoom) })))
}
