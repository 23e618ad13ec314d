package blocking_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/future"
)

func (f *fixture) acquire(ctx context.Context, opts ...blocking.TaskOption) (release func()) {
	f.t.Helper()
	release, err := f.Acquire(ctx, opts...)
	require.NoError(f.t, err)
	return release
}

func TestAcquireSharesTheLimitAndTheCountersWithTasks(t *testing.T) {
	for _, opts := range [][]blocking.TaskOption{nil, {blocking.Label("transaction")}} {
		inBubble(t, 2, 3, func(t *testing.T, p *fixture) {
			var running pooltest.Gauge
			var callers sync.WaitGroup
			for range 10 {
				callers.Go(func() {
					release := p.acquire(t.Context(), opts...)
					defer release()
					running.Sleep(time.Second)
					release()
				})
				p.mustGo(func(context.Context) { running.Sleep(time.Second) })
			}
			callers.Wait()
			require.NoError(t, p.Drain(t.Context()))
			require.Equal(t, 2, running.Peak())
			require.EqualValues(t, 20, p.Stats().Completed)
			require.Equal(t, 20.0, p.Stats().RunSeconds)
		})
	}
}

func TestASecondReleaseFreesNobodyElsesPlace(t *testing.T) {
	p := newFixture(t, 1, 0, blocking.FullPolicy(blocking.Reject))
	first := p.acquire(t.Context())
	first()
	defer p.acquire(t.Context())()
	first()
	_, err := p.Acquire(t.Context())
	require.ErrorIs(t, err, blocking.ErrFull)
}

func TestAcquireFollowsThePolicyAndItsContext(t *testing.T) {
	for policy, want := range map[blocking.Policy]error{
		blocking.Wait: context.DeadlineExceeded, blocking.Reject: blocking.ErrFull, blocking.CallerRuns: nil,
		blocking.DropNewest: blocking.ErrDropped, blocking.DropOldest: blocking.ErrDropped,
	} {
		inBubble(t, 1, 0, func(t *testing.T, p *fixture) {
			p.fill(1)
			for _, timeout := range []time.Duration{time.Second, time.Hour} {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				release, err := p.Acquire(ctx, blocking.Timeout(timeout))
				require.ErrorIs(t, err, want)
				if want != nil {
					require.ErrorIs(t, err, blocking.ErrNotStarted)
					continue
				}
				require.Equal(t, 1, p.Stats().InPlace)
				release()
			}
		}, blocking.FullPolicy(policy))
	}
}

func TestShutdownWaitsForAHolderAndSendsAwayThoseWhoWait(t *testing.T) {
	inBubble(t, 1, 1, func(t *testing.T, p *fixture) {
		release, errs := p.acquire(t.Context()), make(chan error)
		for range 2 {
			go func() { _, err := p.Acquire(t.Context()); errs <- err }()
		}
		synctest.Wait()
		p.Close()
		require.ErrorIs(t, <-errs, blocking.ErrClosed)
		require.Empty(t, p.ShutdownNow())
		require.ErrorIs(t, <-errs, blocking.ErrClosed)
		start := time.Now()
		time.AfterFunc(time.Hour, release)
		require.NoError(t, p.Drain(t.Context()))
		require.Equal(t, time.Hour, time.Since(start))
	})
}

func TestATaskAcquiresOnItsOwnFullPool(t *testing.T) {
	for _, queue := range []int{0, 1} {
		inBubble(t, 1, queue, func(t *testing.T, p *fixture) {
			require.NoError(t, errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) {
				p.acquire(ctx)()
				return blocking.Call(ctx, p.Pool, one)
			})))
		})
	}
}

// oncePerSecond is a limiter with no burst, which like x/time/rate's refuses a deadline that is too near.
type oncePerSecond struct {
	mu   sync.Mutex
	next time.Time
}

var errTooSoon = errors.New("the deadline is too near")

func (l *oncePerSecond) Wait(ctx context.Context) error {
	l.mu.Lock()
	wait := max(time.Until(l.next), 0)
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
		l.mu.Unlock()
		return errTooSoon
	}
	l.next = time.Now().Add(wait + time.Second)
	l.mu.Unlock()
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func TestTheRateLimitAppliesAsTasksStartAndKeepsTheirOrder(t *testing.T) {
	inBubble(t, 4, 2, func(t *testing.T, p *fixture) {
		p.fill(4)
		start := time.Now()
		var starts pooltest.Log[string]
		note := func(name string) func(context.Context) {
			return func(context.Context) { starts.Add(fmt.Sprint(name, time.Since(start))) }
		}
		p.mustGo(note("a"))
		p.mustGo(note("b"), blocking.Priority(-1))
		require.ErrorIs(t, p.TryGo(t.Context(), nothing), blocking.ErrFull)
		require.Equal(t, []int{4, 2}, []int{p.Stats().Active, p.Stats().Queued})
		time.Sleep(time.Minute)
		p.open()
		synctest.Wait()
		p.mustGo(note("c"))
		p.mustGo(note("d"), blocking.Priority(1))
		p.acquire(t.Context())()
		note("e")(nil)
		require.Equal(t, []string{"a1m0s", "b1m1s", "d1m2s", "c1m3s", "e1m4s"}, starts.All())
	}, blocking.RateLimit(new(oncePerSecond)))
}

func TestATaskThatWaitsForTheRateLimitCanStillBeGivenUp(t *testing.T) {
	inBubble(t, 8, 0, func(t *testing.T, p *fixture) {
		require.NoError(t, errorOf(p.submit(t.Context(), one)))
		err := errorOf(p.submit(t.Context(), one, blocking.Timeout(time.Millisecond)))
		require.ErrorIs(t, err, errTooSoon)
		require.ErrorIs(t, err, blocking.ErrNotStarted)
		first, second := p.submit(t.Context(), one), p.submit(t.Context(), one)
		p.mustGo(nothing)
		p.mustGo(nothing)
		synctest.Wait()
		second.Cancel()
		first.Cancel()
		require.ErrorIs(t, errorOf(first), blocking.ErrNotStarted)
		synctest.Wait()
		back := p.ShutdownNow()
		require.Len(t, back, 2)
		require.NoError(t, p.Drain(t.Context()))
		require.NoError(t, back[0].Run(t.Context()))
		require.Empty(t, p.reports.All())
	}, blocking.RateLimit(new(oncePerSecond)))
}

func TestNestedCallsFinishUnderARateLimit(t *testing.T) {
	inBubble(t, 1, 0, func(t *testing.T, p *fixture) {
		start := time.Now()
		require.NoError(t, errorOf(p.submit(t.Context(), depth(p, 5))))
		require.Equal(t, 5*time.Second, time.Since(start))
	}, blocking.RateLimit(new(oncePerSecond)))
}

func TestErrNotStartedMatchesOnlyIfNothingOfTheCallRan(t *testing.T) {
	inBubble(t, 1, 1, func(t *testing.T, p *fixture) {
		full := newFixture(t, 1, 1, blocking.FullPolicy(blocking.Reject))
		full.fill(1)
		expired := full.submit(t.Context(), one, blocking.Timeout(time.Second))
		<-expired.Done()
		handedBack := full.submit(t.Context(), one)
		refuse := func(ctx context.Context) (int, error) {
			return 0, &fs.PathError{Op: "read", Err: full.Go(ctx, nothing)}
		}
		_, refused := refuse(t.Context())
		each := func(ctx context.Context, _ int) (int, error) { return refuse(ctx) }
		_, unstartedBatch := blocking.MapErr(t.Context(), full.Pool, make([]int, 3), each)
		_, startedBatch := blocking.MapErr(t.Context(), p.Pool, make([]int, 3), each)
		ran := []error{
			startedBatch,
			errorOf(p.submit(t.Context(), refuse)),
			errorOf(p.submit(t.Context(), func(context.Context) (int, error) { panic(refused) })),
			errorOf(future.Then(t.Context(), future.Completed(0, nil), each)),
			errorOf(future.Compose(t.Context(), future.Completed(0, nil), func(context.Context, int) (*future.Future[int], error) {
				return future.Completed(0, refused), nil
			})),
			errorOf(future.Any(future.Completed(0, refused), future.Completed(0, errBoom))),
			errorOf(future.Combine(t.Context(), future.Completed(0, nil), future.Completed(0, refused), func(context.Context, int, int) (int, error) { return 0, nil })),
		}
		for i, err := range ran {
			require.NotErrorIs(t, err, blocking.ErrNotStarted, i)
			require.ErrorIs(t, err, blocking.ErrFull, i)
			require.ErrorAs(t, err, new(*fs.PathError), i)
		}
		full.ShutdownNow()
		for i, err := range []error{refused, unstartedBatch, errorOf(expired), errorOf(handedBack), full.TryGo(t.Context(), nothing)} {
			require.ErrorIs(t, err, blocking.ErrNotStarted, i)
		}
	})
}

func TestTheObserverHearsOfEachAcceptedTaskOnce(t *testing.T) {
	var heard pooltest.Log[blocking.Observation]
	inBubble(t, 1, 3, func(t *testing.T, p *fixture) {
		time.AfterFunc(2*time.Second, p.acquire(t.Context(), blocking.Label("held")))
		p.mustGo(nothing, blocking.Timeout(time.Second), blocking.Label("expired"))
		failed := p.submit(t.Context(), func(context.Context) (int, error) { time.Sleep(time.Minute); return 0, errBoom })
		require.Error(t, errorOf(failed))
		require.Equal(t, []blocking.Observation{
			{Pool: "db", Label: "expired", Queued: time.Second, Err: context.DeadlineExceeded},
			{Pool: "db", Label: "held", Ran: 2 * time.Second, Started: true},
			{Pool: "db", Queued: 2 * time.Second, Ran: time.Minute, Started: true, Err: errBoom},
		}, heard.All())

		for range 1000 {
			p.mustGo(func(context.Context) { time.Sleep(time.Second) })
		}
		require.NoError(t, p.Drain(t.Context()))
		require.Len(t, slices.DeleteFunc(heard.All(), func(o blocking.Observation) bool { return o.Ran != time.Second }), 1000)
	}, blocking.Observer(heard.Add), blocking.Name("db"))
}

func TestAnObserverThatPanicsCostsNoTask(t *testing.T) {
	logged := pooltest.CaptureLog(t)
	p := newFixture(t, 1, 0, blocking.Observer(func(blocking.Observation) { panic("broken observer") }))
	for range 2 {
		assert.NoError(t, errorOf(p.submit(t.Context(), one)))
	}
	require.Equal(t, 2, pooltest.Count(logged, "broken observer"))
}

// On the fake clock the calls are a burst, which takes Acquire down its lock-free path.
func TestABurstOfAcquiresKeepsTheLimitAndTheCounters(t *testing.T) {
	for _, places := range []int{1, 3, 20} {
		inBubble(t, places, 2, func(t *testing.T, p *fixture) {
			var holders pooltest.Gauge
			var callers sync.WaitGroup
			for caller := range 6 {
				callers.Go(func() {
					stale := func() {}
					for i := range 2000 {
						if caller == 0 && i%50 == 0 {
							assert.True(t, pooltest.AddsUp(p.Stats()))
							assert.NoError(t, p.Go(t.Context(), func(context.Context) { holders.During(runtime.Gosched) }))
						}
						release := p.acquire(t.Context())
						if holders.During(stale); i%100 == 0 {
							holders.Sleep(time.Nanosecond)
						}
						release()
						stale = release
					}
				})
			}
			callers.Wait()
			require.NoError(t, p.Drain(t.Context()))
			require.LessOrEqual(t, holders.Peak(), places)
			require.EqualValues(t, 6*2000+40, p.Stats().Completed)
		})
	}
}
