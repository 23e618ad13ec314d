package blocking_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/future"
)

// depth calls itself through the pool n times.
func depth(p *fixture, n int) func(context.Context) (int, error) {
	return func(ctx context.Context) (int, error) {
		if n == 0 {
			return 0, nil
		}
		below, err := blocking.Call(ctx, p.Pool, depth(p, n-1))
		return below + 1, err
	}
}

func TestTaskThatWaitsForItsSubtaskFinishesOnOneWorker(t *testing.T) {
	for _, queue := range []int{0, 1, 100} {
		inBubble(t, 1, queue, func(t *testing.T, p *fixture) {
			got, err := blocking.Call(t.Context(), p.Pool, depth(p, 500))
			require.NoError(t, err)
			require.Equal(t, 500, got)
		})
	}
}

func TestSharingATaskContextDoesNotLiftTheLimit(t *testing.T) {
	for _, queue := range []int{0, 3, 50} {
		inBubble(t, 1, queue, func(t *testing.T, p *fixture) {
			var running pooltest.Gauge
			start := time.Now()
			require.NoError(t, errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) {
				var callers sync.WaitGroup
				errs := make([]error, 10)
				for i := range errs {
					callers.Go(func() {
						_, errs[i] = blocking.Call(ctx, p.Pool, func(context.Context) (int, error) { running.Sleep(time.Second); return 0, nil })
					})
				}
				callers.Wait()
				return 0, errors.Join(errs...)
			})))
			require.Equal(t, 1, running.Peak())
			require.Equal(t, 10*time.Second, time.Since(start))
		})
	}
}

func TestPlaceStaysTakenUntilABorrowerThatOutlivesItsLenderEnds(t *testing.T) {
	inBubble(t, 1, 0, func(t *testing.T, p *fixture) {
		var stale context.Context
		p.mustGo(func(ctx context.Context) {
			stale = ctx
			go func() {
				_, err := blocking.Call(ctx, p.Pool, func(context.Context) (int, error) { <-p.gate; return 0, nil })
				assert.NoError(t, err)
			}()
			time.Sleep(time.Second)
		})
		time.Sleep(2 * time.Second)
		require.Equal(t, []int{1, 0}, []int{p.Stats().Active, p.Stats().InPlace})
		require.ErrorIs(t, p.Go(stale, nothing, blocking.Timeout(time.Second)), context.DeadlineExceeded)
		p.open()
		require.NoError(t, errorOf(p.submit(t.Context(), one)))
	})
}

func TestGetLendsOnlyToWhatItWaitsFor(t *testing.T) {
	inBubble(t, 1, 5, func(t *testing.T, p *fixture) {
		require.NoError(t, errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) {
			defer p.open()
			if err := p.Go(ctx, p.waitAtGate); err != nil {
				return 0, err
			}
			return blocking.Call(ctx, p.Pool, one)
		})))
	})
}

func TestGetLendsThroughDerivedFutures(t *testing.T) {
	for _, queue := range []int{0, 1, 10} {
		inBubble(t, 1, queue, func(t *testing.T, p *fixture) {
			on := future.On(p.Pool)
			got, err := blocking.Call(t.Context(), p.Pool, func(ctx context.Context) ([]int, error) {
				next := future.Then(ctx, p.submit(ctx, one), func(_ context.Context, n int) (int, error) { return n + 1, nil }, on)
				inner := future.Compose(ctx, next, func(ctx context.Context, n int) (*future.Future[int], error) {
					return blocking.Submit(ctx, p.Pool, depth(p, n+1))
				}, on)
				never := future.NewPromise[int]().Future()
				return future.All(next, future.Timeout(inner, time.Hour), future.Any(never, p.submit(ctx, one))).Get(ctx)
			})
			require.NoError(t, err)
			require.Equal(t, []int{2, 3, 1}, got)
		})
	}
}

func TestGoexitOrTimeoutOfASubtaskLeavesItsLenderRunning(t *testing.T) {
	inBubble(t, 1, 1, func(t *testing.T, p *fixture) {
		errs, err := blocking.Call(t.Context(), p.Pool, func(ctx context.Context) ([]error, error) {
			_, exited := blocking.Call(ctx, p.Pool, func(context.Context) (int, error) { runtime.Goexit(); return 0, nil })
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			_, late := blocking.Call(ctx, p.Pool, func(context.Context) (int, error) { <-p.gate; return 0, nil })
			return []error{exited, late}, nil
		})
		require.NoError(t, err)
		require.Equal(t, []error{future.ErrGoexit, context.DeadlineExceeded}, errs)
	})
}
