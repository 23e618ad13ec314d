package blocking_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/future"
)

func TestNineTasksOnThreeWorkersRunInThreeWaves(t *testing.T) {
	inBubble(t, 3, 6, func(t *testing.T, p *fixture) {
		start, starts := time.Now(), make([]int, 9)
		for i := range starts {
			p.mustGo(func(context.Context) {
				starts[i] = int(time.Since(start).Seconds())
				time.Sleep(time.Second)
			})
		}
		require.NoError(t, p.Drain(t.Context()))
		require.Equal(t, []int{0, 0, 0, 1, 1, 1, 2, 2, 2}, starts)
		require.Equal(t, 9.0, p.Stats().QueueSeconds)
		require.Equal(t, 9.0, p.Stats().RunSeconds)
	})
}

func TestRejectingPoolAcceptsWorkersPlusQueue(t *testing.T) {
	for _, c := range []struct{ workers, queue, offered int }{{2, 2, 6}, {10, 10, 21}, {1, 0, 2}} {
		inBubble(t, c.workers, c.queue, func(t *testing.T, p *fixture) {
			for i := range c.offered {
				if err := p.Go(t.Context(), p.waitAtGate); i < c.workers+c.queue {
					require.NoError(t, err)
				} else {
					require.ErrorIs(t, err, blocking.ErrFull)
				}
			}
			synctest.Wait()
			s := p.Stats()
			require.Equal(t, []int{c.workers, c.workers, c.queue, c.offered - c.workers - c.queue}, []int{s.Workers, s.Active, s.Queued, int(s.Rejected)})
		}, blocking.FullPolicy(blocking.Reject))
	}
}

// On the fake clock the tasks arrive at one instant, which also takes the larger pools down the lock-free path.
func TestHoldsExactlyWorkersPlusQueueUnderRacingSubmitters(t *testing.T) {
	for _, c := range []struct{ workers, queue int }{{1, 0}, {3, 5}, {7, 1000}, {700, 33}} {
		inBubble(t, c.workers, c.queue, func(t *testing.T, p *fixture) {
			var accepted, started atomic.Int64
			for range 20 {
				go func() {
					for range 100 {
						if p.TryGo(t.Context(), func(context.Context) { started.Add(1); <-p.gate }) == nil {
							accepted.Add(1)
						}
					}
				}()
			}
			synctest.Wait()
			require.EqualValues(t, c.workers+c.queue, accepted.Load())
			require.EqualValues(t, c.workers, started.Load())
		})
	}
}

func TestBurstStartsEveryTaskInOrderWithNoFurtherCall(t *testing.T) {
	inBubble(t, 1, 5000, func(t *testing.T, p *fixture) {
		var order, want []int
		for i := range 3001 {
			want = append(want, i)
			p.mustGo(func(context.Context) { order = append(order, i) })
		}
		synctest.Wait()
		require.Equal(t, want, order)
	})
	inBubble(t, 2000, 0, func(t *testing.T, p *fixture) {
		var started atomic.Int64
		for i := range 1000 {
			p.mustGo(func(context.Context) { started.Add(1); <-p.gate })
			if i%7 == 0 {
				synctest.Wait()
				require.EqualValues(t, i+1, started.Load())
			}
		}
	})
}

func TestFullPoolMakesSubmittersWaitInOrderUntilTheirContextEnds(t *testing.T) {
	inBubble(t, 1, 1, func(t *testing.T, p *fixture) {
		p.fill(2)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, p.Go(ctx, nothing), context.DeadlineExceeded)
		require.ErrorIs(t, p.Go(t.Context(), nothing, blocking.Timeout(time.Second)), context.DeadlineExceeded)
		require.ErrorIs(t, p.TryGo(t.Context(), nothing), blocking.ErrFull)

		var order []int
		var results pooltest.Reports
		for i := range 3 {
			go func() { results.Add(p.Go(t.Context(), func(context.Context) { order = append(order, i) })) }()
			synctest.Wait()
		}
		require.Equal(t, 3, p.Stats().Waiting)
		p.open()
		synctest.Wait()
		require.Equal(t, []int{0, 1, 2}, order)
		require.Equal(t, []error{nil, nil, nil}, results.All())
	})
}

func TestCallerRunsWhenFull(t *testing.T) {
	inBubble(t, 1, 0, func(t *testing.T, p *fixture) {
		p.fill(1)
		var stack []byte
		p.mustGo(func(context.Context) { stack = debug.Stack() })
		require.Contains(t, string(stack), "mustGo")
		require.Equal(t, future.Failed, p.submit(t.Context(), func(context.Context) (int, error) { panic(errBoom) }).State())
		require.ErrorIs(t, pooltest.Only(t, p.reports), errBoom)
		require.ErrorIs(t, p.TryGo(t.Context(), nothing), blocking.ErrFull)
	}, blocking.FullPolicy(blocking.CallerRuns))
}

func TestNoDropIsSilent(t *testing.T) {
	for _, c := range []struct {
		policy         blocking.Policy
		queue, dropped int
	}{{blocking.DropNewest, 2, 2}, {blocking.DropOldest, 2, 0}, {blocking.DropOldest, 0, 0}} {
		inBubble(t, 1, c.queue, func(t *testing.T, p *fixture) {
			p.fill(1)
			var futures []*future.Future[int]
			for i := range c.queue + 1 {
				futures = append(futures, p.submit(t.Context(), one, blocking.Label(fmt.Sprint(i))))
			}
			require.EqualError(t, pooltest.Only(t, p.reports), fmt.Sprintf(`pool "db", task "%d": %v`, c.dropped, blocking.ErrDropped))
			require.EqualValues(t, 1, p.Stats().Dropped)
			p.open()
			for i, f := range futures {
				require.Equal(t, i == c.dropped, errors.Is(errorOf(f), blocking.ErrDropped))
			}
		}, blocking.FullPolicy(c.policy), blocking.Name("db"))
	}
	inBubble(t, 1, 0, func(t *testing.T, p *fixture) {
		p.fill(1)
		p.mustGo(nothing)
		require.ErrorIs(t, pooltest.Only(t, p.reports), blocking.ErrDropped)
	}, blocking.FullPolicy(blocking.DropNewest))
}

func TestPlaceIsFreeAndCountedByTheTimeAResultIsRead(t *testing.T) {
	p := newFixture(t, 1, 0, blocking.FullPolicy(blocking.Reject))
	for i := range 1000 {
		_, err := blocking.Call(t.Context(), p.Pool, one)
		require.NoError(t, err)
		require.EqualValues(t, i+1, p.Stats().Completed)
	}
}

func TestSaturatedPoolDelaysNoOtherPool(t *testing.T) {
	inBubble(t, 2, 2, func(t *testing.T, full *fixture) {
		full.fill(4)
		require.NoError(t, errorOf(newFixture(t, 1, 0).submit(t.Context(), one)))
		computed, err := forkjoin.Async(t.Context(), func(*forkjoin.Worker) (int, error) { return 1, nil })
		require.NoError(t, err)
		require.NoError(t, errorOf(computed))
	})
}

func TestIdleWorkersRetireDownToTheMinimum(t *testing.T) {
	inBubble(t, 5, 0, func(t *testing.T, p *fixture) {
		workersAfter := func(d time.Duration) int {
			time.Sleep(d)
			synctest.Wait()
			return p.Stats().Workers
		}
		require.Zero(t, p.Stats().Workers)
		for i := range 5 {
			p.mustGo(func(context.Context) { time.Sleep(time.Duration(i+1) * time.Second) })
		}
		require.Equal(t, 5, workersAfter(time.Minute))
		require.Equal(t, 4, workersAfter(time.Second))
		require.Equal(t, 3, workersAfter(time.Second))
		require.Equal(t, 2, workersAfter(time.Hour))
	}, blocking.MinWorkers(2), blocking.KeepAlive(time.Minute))
}

func TestPoolThatShrinksToNoWorkersLosesNoTask(t *testing.T) {
	for _, keepAlive := range []time.Duration{0, time.Nanosecond, 5 * time.Microsecond} {
		p := newFixture(t, 2, 4, blocking.KeepAlive(keepAlive))
		for range 500 {
			var tasks sync.WaitGroup
			for range 3 {
				tasks.Add(1)
				p.mustGo(func(context.Context) { tasks.Done() })
			}
			tasks.Wait()
		}
		require.ErrorContains(t, p.Resize(0, 4), "workers is 0")
	}
}

func TestResizeWhileRunning(t *testing.T) {
	inBubble(t, 1, 8, func(t *testing.T, p *fixture) {
		p.fill(4)
		var late pooltest.Gauge
		for range 5 {
			p.mustGo(func(context.Context) { late.Sleep(time.Second) })
		}
		require.NoError(t, p.Resize(4, 8))
		synctest.Wait()
		require.Equal(t, 4, p.Stats().Workers)

		require.NoError(t, p.Resize(1, 0))
		require.ErrorIs(t, p.TryGo(t.Context(), nothing), blocking.ErrFull)
		p.open()
		time.Sleep(6 * time.Second)
		require.Equal(t, 1, late.Peak())
		require.Equal(t, 1, p.Stats().Workers)
		require.EqualValues(t, 9, p.Stats().Completed)
	})
}

func TestShrinkingDuringABurstTakesEffectAtOnce(t *testing.T) {
	inBubble(t, 1, 5000, func(t *testing.T, p *fixture) {
		p.fill(1000)
		require.NoError(t, p.Resize(1, 10))
		require.ErrorIs(t, p.TryGo(t.Context(), nothing), blocking.ErrFull)
		require.Equal(t, 999, p.Stats().Queued)
	})
}

func TestLargestLimitsDoNotOverflow(t *testing.T) {
	inBubble(t, math.MaxInt, math.MaxInt, func(t *testing.T, p *fixture) {
		p.fill(600)
		require.Equal(t, 600, p.Stats().Active)
	}, blocking.KeepAlive(math.MaxInt64))
}

func TestInvalidLimitsAreNamed(t *testing.T) {
	for want, c := range map[string]struct {
		workers, queue int
		opt            blocking.Option
	}{
		"workers is 0":     {0, 0, blocking.Name("")},
		"queue is -3":      {1, -3, blocking.Name("")},
		"MinWorkers is 3":  {2, 0, blocking.MinWorkers(3)},
		"MinWorkers is -1": {2, 0, blocking.MinWorkers(-1)},
		"KeepAlive is -1s": {1, 0, blocking.KeepAlive(-time.Second)},
		"FullPolicy is 9":  {1, 0, blocking.FullPolicy(9)},
	} {
		_, err := blocking.New(c.workers, c.queue, c.opt)
		require.ErrorContains(t, err, want)
	}
	p := newFixture(t, 1, 0)
	require.ErrorContains(t, p.Go(t.Context(), nil), "task is nil")
	_, err := blocking.Call[int](t.Context(), p.Pool, nil)
	require.ErrorContains(t, err, "task is nil")
}

func TestSampledTimesEstimateTheTotals(t *testing.T) {
	inBubble(t, 100, 5000, func(t *testing.T, p *fixture) {
		for range 5000 {
			p.mustGo(func(context.Context) { time.Sleep(time.Second) })
		}
		require.NoError(t, p.Drain(t.Context()))
		require.InEpsilon(t, 5000, p.Stats().RunSeconds, 0.02)
		require.InEpsilon(t, 5000*24.5, p.Stats().QueueSeconds, 0.05)
	})
}

func TestGoAllocatesAtMostOnce(t *testing.T) {
	p, ctx := newFixture(t, 1, 2000), t.Context()
	p.fill(1)
	require.GreaterOrEqual(t, 1.0, testing.AllocsPerRun(1000, func() { _ = p.Go(ctx, nothing) }))
	label := blocking.Label("named")
	require.Equal(t, 1.0, testing.AllocsPerRun(500, func() { _ = p.Go(ctx, nothing, label) }))
}

// Submitters that give up just as they are accepted must not break the relay that wakes the others.
func TestSubmitterWhoseContextEndsAsRoomComesStrandsNoOther(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that room comes before the cancelled ones can leave the line
	for range 50 {
		inBubble(t, 1, 0, func(t *testing.T, p *fixture) {
			p.fill(1)
			ctx, cancel := context.WithCancel(t.Context())
			var submitters sync.WaitGroup
			var accepted atomic.Uint64
			for i := range 20 {
				submitters.Go(func() {
					if p.Go([]context.Context{ctx, t.Context()}[i%2], p.waitAtGate) == nil {
						accepted.Add(1)
					}
				})
			}
			synctest.Wait()
			cancel()
			require.NoError(t, p.Resize(1, 20))
			submitters.Wait()
			require.GreaterOrEqual(t, accepted.Load(), uint64(10))
			require.Equal(t, accepted.Load()+1, p.Stats().Submitted)
		})
	}
}

// Nothing but the pool's own wake-ups can get the last tasks of a burst started.
func TestFloodOfTinyTasksRunsEachOnce(t *testing.T) {
	for _, c := range []struct{ workers, queue int }{{1, 0}, {2, 10}, {2, 1000}, {1000, 0}} {
		inBubble(t, c.workers, c.queue, func(t *testing.T, p *fixture) {
			runs := make([]int, 8*500)
			for first := range 8 {
				go func() {
					for i := first; i < len(runs); i += 8 {
						assert.NoError(t, p.Go(t.Context(), func(context.Context) { runs[i]++ }))
					}
				}()
			}
			synctest.Wait()
			require.Equal(t, slices.Repeat([]int{1}, len(runs)), runs)
		})
	}
}
