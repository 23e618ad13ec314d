package blocking_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
)

func TestBatchesAndStreamsShareTheLimitOfTheirKey(t *testing.T) {
	for _, perKey := range []int{1, 3} {
		inBubble(t, 8, 8, func(t *testing.T, f *fixture) {
			var atWork pooltest.Gauge
			work := func(context.Context, int) (int, error) { atWork.Sleep(time.Second); return 0, nil }
			items, tenant := make([]int, 20), blocking.Key("tenant")
			f.mustGo(func(context.Context) { atWork.Sleep(5 * time.Second) }, tenant)
			f.mustGo(func(ctx context.Context) {
				for _, err := range blocking.Stream(ctx, f.Pool, slices.Values(items), work, tenant) {
					assert.NoError(t, err)
				}
			})
			_, err := blocking.MapErr(t.Context(), f.Pool, items, work, tenant)
			require.NoError(t, err)
			require.NoError(t, f.Drain(t.Context()))
			require.Equal(t, perKey, atWork.Peak())
		}, blocking.PerKey(perKey))
	}
}

func TestWaitingForOnesOwnKeyThroughOtherPoolsFailsWhicheverWaitsFirst(t *testing.T) {
	for _, delays := range [][]time.Duration{{0, 1}, {1, 0}, {2, 1, 0}, {1, 2, 0}, {2, 0, 1}, {3, 2, 1, 0}} {
		t.Run(fmt.Sprint(delays), func(t *testing.T) {
			inBubble(t, 4, 4, func(t *testing.T, f *fixture) {
				pools := []*blocking.Pool{newFixture(t, 4, 4).Pool, f.Pool}
				var level func(depth int) func(context.Context) (int, error)
				level = func(depth int) func(context.Context) (int, error) {
					return func(ctx context.Context) (int, error) {
						if depth == len(delays)-1 {
							time.Sleep(delays[depth])
							return blocking.Call(ctx, f.Pool, one, blocking.Key("a"))
						}
						next, err := blocking.Submit(ctx, pools[depth%2], level(depth+1))
						if err != nil {
							return 0, err
						}
						time.Sleep(delays[depth])
						return next.Get(ctx)
					}
				}
				require.ErrorIs(t, errorOf(f.submit(t.Context(), level(0), blocking.Key("a"))), blocking.ErrKeyWait)
			})
		})
	}
}

func TestACallThatKeysDeadlockIsSafeToRetry(t *testing.T) {
	inBubble(t, 4, 4, func(t *testing.T, f *fixture) {
		var errs pooltest.Log[error]
		for i, keys := range [][2]string{{"a", "b"}, {"b", "a"}} {
			f.mustGo(func(ctx context.Context) {
				time.Sleep(time.Duration(1 + i))
				if _, err := blocking.Call(ctx, f.Pool, one, blocking.Key(keys[1])); err != nil {
					errs.Add(err)
				}
			}, blocking.Key(keys[0]))
		}
		time.Sleep(time.Second)
		synctest.Wait()
		require.ErrorIs(t, pooltest.Only(t, &errs), blocking.ErrKeyWait)
		require.ErrorIs(t, pooltest.Only(t, &errs), blocking.ErrNotStarted)
	})
}

func TestWaitingForOnesOwnKeyFailsUnderCallerRunsToo(t *testing.T) {
	inBubble(t, 1, 0, func(t *testing.T, f *fixture) {
		f.mustGo(func(context.Context) { time.Sleep(time.Second) })
		_, err := blocking.Call(t.Context(), f.Pool, func(ctx context.Context) (int, error) {
			subtask, err := blocking.Submit(ctx, f.Pool, one, blocking.Key("a"))
			if err != nil {
				return 0, err
			}
			return subtask.Get(ctx)
		}, blocking.Key("a"))
		require.ErrorIs(t, err, blocking.ErrKeyWait)
	}, blocking.FullPolicy(blocking.CallerRuns))
}

// To start its subtask, a lender must first start the earlier tasks of that key.
// One of those may be waiting for the lender's own key.
func TestAnEarlierTaskOfTheKeyDoesNotKeepALoanFromTheSubtask(t *testing.T) {
	inBubble(t, 1, 4, func(t *testing.T, f *fixture) {
		call := func(key string, task func(context.Context) (int, error)) func(context.Context) (int, error) {
			return func(ctx context.Context) (int, error) {
				time.Sleep(time.Second)
				return blocking.Call(ctx, f.Pool, task, blocking.Key(key))
			}
		}
		lender := f.submit(t.Context(), call("a", call("b", one)), blocking.Key("a"))
		earlier := f.submit(t.Context(), call("a", one), blocking.Key("b"))
		require.NoError(t, errorOf(lender))
		require.NoError(t, errorOf(earlier))
	}, blocking.PerKey(2))
}

func TestACycleOfKeysThroughTheFirstTaskOfABatchFails(t *testing.T) {
	inBubble(t, 4, 4, func(t *testing.T, f *fixture) {
		callAfter := func(ctx context.Context, delay time.Duration, key string) (int, error) {
			time.Sleep(delay)
			return blocking.Call(ctx, f.Pool, one, blocking.Key(key))
		}
		batch := f.submit(t.Context(), func(ctx context.Context) (int, error) {
			_, err := blocking.MapErr(ctx, f.Pool, []string{"b"}, func(ctx context.Context, key string) (int, error) {
				return callAfter(ctx, time.Second, key)
			})
			return 0, err
		}, blocking.Key("a"))
		other := f.submit(t.Context(), func(ctx context.Context) (int, error) {
			return callAfter(ctx, 2*time.Second, "a")
		}, blocking.Key("b"))
		require.ErrorIs(t, errorOf(other), blocking.ErrKeyWait)
		require.NoError(t, errorOf(batch))
	})
}
