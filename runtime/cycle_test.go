package runtime_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/runtime/future"
)

// A caller runs f as a task of one pool, and waits for it.
type caller func(ctx context.Context, f func(context.Context))

func newCaller(t *testing.T, kind rune, places, queue int) caller {
	if kind == 'b' {
		p := must(blocking.New(places, queue))
		t.Cleanup(func() { require.NoError(t, p.Shutdown(context.Background())) })
		return func(ctx context.Context, f func(context.Context)) { must(blocking.Call(ctx, p, returning(f))) }
	}
	p := must(compute.New(compute.Workers(places), compute.Queue(queue)))
	return func(ctx context.Context, f func(context.Context)) {
		if kind == 't' {
			must(future.Then(ctx, future.Completed(0, nil), func(ctx context.Context, _ int) (int, error) { return returning(f)(ctx) }, future.On(p)).Get(ctx))
			return
		}
		must(must(forkjoin.Async(ctx, func(w *forkjoin.Worker) (int, error) {
			if kind == 'B' {
				w.Block(func() { f(w.Context()) })
			} else {
				f(w.Context())
			}
			return 0, nil
		}, forkjoin.On(p))).Get(ctx))
	}
}

// The kinds are a blocking pool, Async jobs without and with Block, and continuations.
func TestACycleOfWaitsBetweenPoolsFinishes(t *testing.T) {
	for _, kinds := range []string{"bb", "bbb", "ba", "bB", "bt", "aa", "abtB"} {
		for _, c := range []struct{ places, queue, callers int }{{1, 0, 3}, {2, 1, 10}, {2, 1000, 300}} {
			t.Run(fmt.Sprint(kinds, c), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					var pools []caller
					for _, kind := range kinds {
						pools = append(pools, newCaller(t, kind, c.places, c.queue))
					}
					atWork := make([]pooltest.Gauge, len(pools))
					var visit func(ctx context.Context, at, hops int)
					visit = func(ctx context.Context, at, hops int) {
						pools[at](ctx, func(ctx context.Context) {
							if atWork[at].Sleep(time.Millisecond); hops > 0 {
								visit(ctx, (at+1)%len(pools), hops-1)
								atWork[at].Sleep(time.Millisecond)
							}
						})
					}
					var callers sync.WaitGroup
					for i := range c.callers * len(pools) {
						callers.Go(func() { visit(t.Context(), i%len(pools), 1+i%3) })
					}
					callers.Wait()
					for i, kind := range kinds {
						assert.True(t, kind == 'B' || atWork[i].Peak() <= c.places, "pool %d had %d at work", i, atWork[i].Peak())
					}
				})
			})
		}
	}
}

func TestPoolsThatCallOneWayStartNoMoreThanTheirLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		front, middle, back := newCaller(t, 'b', 10, 0), newCaller(t, 'b', 2, 5), newCaller(t, 'b', 1, 0)
		var started pooltest.Gauge
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() {
				front(t.Context(), func(ctx context.Context) {
					middle(ctx, func(ctx context.Context) {
						started.During(func() { back(ctx, func(context.Context) { time.Sleep(time.Second) }) })
					})
				})
			})
		}
		callers.Wait()
		require.Equal(t, 2, started.Peak())
	})
}

func TestCallsAlternateBetweenPoolsAtAnyDepth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pools, deepest := []caller{newCaller(t, 'b', 1, 0), newCaller(t, 'b', 1, 0), newCaller(t, 'a', 1, 0)}, 0
		var descend func(ctx context.Context)
		descend = func(ctx context.Context) {
			if deepest < 1500 {
				deepest++
				pools[deepest%3](ctx, descend)
			}
		}
		descend(t.Context())
		require.Equal(t, 1500, deepest)
	})
}

func TestTasksOfTwoPoolsAcquireInEachOther(t *testing.T) {
	for range 200 {
		synctest.Test(t, func(t *testing.T) {
			var pools [2]*blocking.Pool
			for i := range pools {
				var err error
				pools[i], err = blocking.New(1, 1)
				require.NoError(t, err)
			}
			acquired := make(chan error)
			for i, p := range pools {
				require.NoError(t, p.Go(t.Context(), func(ctx context.Context) {
					time.Sleep(time.Millisecond)
					release, err := pools[1-i].Acquire(ctx)
					if err == nil {
						release()
					}
					acquired <- err
				}))
			}
			for range pools {
				require.NoError(t, <-acquired)
			}
			for _, p := range pools {
				require.NoError(t, p.Shutdown(t.Context()))
			}
		})
	}
}

// The batch waits for room in back, which lets front lend its place to a task that back waits for.
func TestABatchThatFailsDoesNotPutItsCallerToWorkBesideABorrower(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		front, back := must(blocking.New(1, 0)), must(blocking.New(1, 0))
		var atWork pooltest.Gauge
		work := returning(func(context.Context) { atWork.Sleep(time.Hour) })
		require.NoError(t, back.Go(t.Context(), func(ctx context.Context) {
			time.Sleep(time.Second)
			_, _ = future.Timeout(must(blocking.Submit(ctx, front, work)), time.Second).Get(ctx)
		}))
		must(blocking.Call(t.Context(), front, returning(func(ctx context.Context) {
			assert.Error(t, blocking.ForEach(ctx, back, make([]int, 1), func(context.Context, int, int) error { return assert.AnError }))
			atWork.Sleep(time.Second)
		})))
		require.NoError(t, front.Shutdown(t.Context()))
		require.NoError(t, back.Shutdown(t.Context()))
		require.Equal(t, 1, atWork.Peak())
	})
}
