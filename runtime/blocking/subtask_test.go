package blocking_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/future"
)

// Each poller also starts some side tasks in each round, before or after its next round.
func TestATaskThatSubmitsToItsOwnFullPoolNeitherStarvesItNorPilesUp(t *testing.T) {
	for _, c := range []struct{ pollers, before, after int }{{4, 0, 0}, {4, 2, 0}, {100, 0, 0}, {100, 0, 1}, {100, 1, 1}} {
		inBubble(t, 2, 2, func(t *testing.T, p *fixture) {
			var stop atomic.Bool
			var atWork pooltest.Gauge
			rounds := make([]int, c.pollers)
			p.mustGo(func(ctx context.Context) {
				for i := range rounds {
					var poll func(context.Context)
					poll = func(ctx context.Context) {
						atWork.Sleep(time.Millisecond)
						rounds[i]++
						for j := -c.before; j <= c.after && !stop.Load(); j++ {
							assert.NoError(t, p.Go(ctx, map[bool]func(context.Context){true: poll, false: nothing}[j == 0]))
						}
					}
					assert.NoError(t, p.Go(ctx, poll))
				}
			})
			for range 5 {
				time.Sleep(300 * time.Millisecond)
				require.Less(t, p.Stats().Workers, 100, "%+v", c)
				require.Less(t, p.Stats().Waiting, 2000, "%+v", c)
			}
			require.NoError(t, errorOf(p.submit(t.Context(), one)))
			stop.Store(true)
			require.NoError(t, p.Drain(t.Context()))
			require.Greater(t, slices.Min(rounds), 300/c.pollers, "%+v", c)
			require.Equal(t, 2, atWork.Peak())
		})
	}
}

func TestATaskCanFeedTheSubtasksThatItStartedOnABrieflyFullPool(t *testing.T) {
	for _, readers := range []int{1, 3, 100} {
		inBubble(t, readers+1, 0, func(t *testing.T, p *fixture) {
			for range readers {
				p.mustGo(func(context.Context) { time.Sleep(time.Second) })
			}
			require.NoError(t, errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) {
				rows := make(chan int)
				for range readers {
					assert.NoError(t, p.Go(ctx, func(context.Context) { <-rows }))
				}
				for row := range readers {
					rows <- row
				}
				return 0, nil
			})))
		})
	}
}

func TestARecursiveCrawlHoldsFewGoroutinesAndFewTasks(t *testing.T) {
	for _, c := range []struct{ fanOut, levels, nodes int }{{2, 12, 1<<13 - 1}, {20, 3, 8421}, {1, 2000, 2001}} {
		p := newFixture(t, 3, 2)
		var atWork pooltest.Gauge
		var visited, mostWorkers, mostWaiting int
		var mu sync.Mutex
		var visit func(level int) func(context.Context)
		visit = func(level int) func(context.Context) {
			return func(ctx context.Context) {
				atWork.During(func() {
					s := p.Stats()
					mu.Lock()
					defer mu.Unlock()
					visited, mostWorkers, mostWaiting = visited+1, max(mostWorkers, s.Workers), max(mostWaiting, s.Waiting)
				})
				for i := 0; i < c.fanOut && level < c.levels; i++ {
					assert.NoError(t, p.Go(ctx, visit(level+1)))
				}
			}
		}
		p.mustGo(visit(0))
		require.NoError(t, p.Drain(t.Context()))
		require.Equal(t, c.nodes, visited)
		require.LessOrEqual(t, atWork.Peak(), 3)
		require.Less(t, mostWorkers, 100)
		require.Less(t, mostWaiting, c.nodes/5, "%+v", c)
	}
}

func TestATaskThatFloodsItsOwnPoolIsHeldBackAndKeepsEveryPlaceBusy(t *testing.T) {
	inBubble(t, 4, 2, func(t *testing.T, p *fixture) {
		var atWork pooltest.Gauge
		start := time.Now()
		p.mustGo(func(ctx context.Context) {
			for range 1000 {
				assert.NoError(t, p.Go(ctx, func(context.Context) { atWork.Sleep(time.Second) }))
				assert.Less(t, p.Stats().Waiting, 100)
			}
		})
		require.NoError(t, p.Drain(t.Context()))
		require.Equal(t, 4, atWork.Peak())
		require.Less(t, time.Since(start), 260*time.Second)
	})
}

func TestASubtaskLeftInLineIsHandedBackOrReported(t *testing.T) {
	inBubble(t, 1, 0, func(t *testing.T, p *fixture) {
		p.mustGo(func(ctx context.Context) {
			assert.NoError(t, p.Go(ctx, nothing, blocking.Label("kept")))
			assert.NoError(t, p.Go(ctx, nothing, blocking.Timeout(time.Second)))
			<-ctx.Done()
		})
		time.Sleep(time.Minute)
		require.ErrorIs(t, pooltest.Only(t, p.reports), context.DeadlineExceeded)
		back := p.ShutdownNow()
		require.Len(t, back, 1)
		require.Equal(t, "kept", back[0].Label)
	})
}

func TestAWaitThatNeedsOnlyOneSubtaskLendsToNoOther(t *testing.T) {
	inBubble(t, 1, 2, func(t *testing.T, p *fixture) {
		require.NoError(t, errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) {
			first, second := p.submit(ctx, one), p.submit(ctx, untilCancelled)
			defer second.Cancel()
			return future.Any(first, second).Get(ctx)
		})))
	})
}

func TestALenderDoesNotWorkBesideItsBorrower(t *testing.T) {
	inBubble(t, 1, 1, func(t *testing.T, p *fixture) {
		var atWork pooltest.Gauge
		signal := future.NewPromise[int]()
		require.NoError(t, errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) {
			subtask := p.submit(ctx, func(context.Context) (int, error) {
				signal.Complete(0, nil)
				atWork.Sleep(time.Minute)
				return 0, nil
			})
			defer atWork.Sleep(time.Second)
			return future.Any(signal.Future(), subtask).Get(ctx)
		})))
		require.Equal(t, 1, atWork.Peak())
	})
}

func TestATaskMayStartAnyNumberOfSubtasksThatWaitForItsPromise(t *testing.T) {
	for _, c := range []struct {
		workers, subtasks int
		opts              []blocking.TaskOption
		throughOther      bool
	}{{1, 100, nil, false}, {4, 5000, nil, false}, {3, 300, []blocking.TaskOption{blocking.Key("a")}, false}, {2, 300, nil, true}} {
		inBubble(t, c.workers, 2, func(t *testing.T, p *fixture) {
			other, start := newFixture(t, 1, 0), future.NewPromise[int]()
			var atWork pooltest.Gauge
			subtask := func(ctx context.Context) {
				var err error
				if c.throughOther {
					_, err = blocking.Call(ctx, other.Pool, start.Future().Get)
				} else {
					_, err = start.Future().Get(ctx)
				}
				assert.NoError(t, err)
				atWork.Sleep(time.Millisecond)
			}
			require.NoError(t, errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) {
				for range c.subtasks {
					assert.NoError(t, p.Go(ctx, subtask, c.opts...))
				}
				assert.Less(t, p.Stats().Workers, 20)
				start.Complete(0, nil)
				return 0, nil
			})))
			require.NoError(t, p.Drain(t.Context()))
			require.LessOrEqual(t, atWork.Peak(), c.workers)
		})
	}
}

// Were the lender to wait for its place, it could never cancel the borrower that has it.
func TestALenderWhoseWaitTimesOutGoesOnAndNothingStartsMeanwhile(t *testing.T) {
	inBubble(t, 1, 2, func(t *testing.T, p *fixture) {
		require.NoError(t, errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) {
			borrower, queued := p.submit(ctx, untilCancelled), p.submit(ctx, one)
			_, err := future.Timeout(borrower, time.Second).Get(ctx)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			borrower.Cancel()
			time.Sleep(time.Second)
			assert.Equal(t, future.Pending, queued.State())
			return 0, nil
		})))
	})
}

func TestATaskThatResubmitsItselfUnderCallerRunsKeepsAShortStackAndStarvesNoOther(t *testing.T) {
	for _, ownContext := range []bool{true, false} {
		inBubble(t, 1, 1, func(t *testing.T, p *fixture) {
			const rounds = 8000
			var finished atomic.Int64
			var poll func(left int) func(context.Context)
			poll = func(left int) func(context.Context) {
				return func(ctx context.Context) {
					if time.Sleep(time.Millisecond); !ownContext {
						ctx = t.Context()
					}
					if left == rounds/2 {
						assert.Zero(t, finished.Load(), "one poller ran to its end before another was half way")
						assert.Less(t, p.Stats().InPlace, 2500)
					}
					if left == 0 {
						finished.Add(1)
					} else {
						assert.NoError(t, p.Go(ctx, poll(left-1)))
					}
				}
			}
			for range 3 {
				p.mustGo(poll(rounds))
			}
			time.Sleep(time.Minute)
			require.EqualValues(t, 3, finished.Load())
		}, blocking.FullPolicy(blocking.CallerRuns))
	}
}

func TestATaskThatFloodsItsOwnPoolIsHeldBackToTheRateLimit(t *testing.T) {
	for _, workers := range []int{1, 4} {
		inBubble(t, workers, 2, func(t *testing.T, p *fixture) {
			most, start := 0, future.NewPromise[int]()
			require.NoError(t, errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) {
				for range 1000 {
					assert.NoError(t, p.Go(ctx, nothing))
					most = max(most, p.Stats().Waiting)
				}
				for range 300 { // it must still go on if they wait for it
					assert.NoError(t, p.Go(ctx, func(ctx context.Context) { _, _ = start.Future().Get(ctx) }))
				}
				start.Complete(0, nil)
				return 0, nil
			})))
			require.Less(t, most, 100)
		}, blocking.RateLimit(new(oncePerSecond)))
	}
}
