package blocking_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/runtime/future"
)

// failUnread returns a future that has failed with the test's name.
func failUnread(t *testing.T, p *blocking.Pool) *future.Future[int] {
	failure := errors.New(t.Name())
	f, err := blocking.Submit(context.Background(), p, func(context.Context) (int, error) { return 0, failure })
	require.NoError(t, err)
	<-f.Done()
	return f
}

func TestAnOwnerOfAHandlerAndAFailedFutureIsCollected(t *testing.T) {
	type owner struct {
		pool   *blocking.Pool
		failed *future.Future[int]
	}
	logged, o := pooltest.CaptureLog(t), new(owner)
	func(o *owner) {
		o.pool, _ = blocking.New(1, 0, blocking.KeepAlive(0), blocking.ErrorHandler(func(error) { runtime.KeepAlive(o) }))
		o.failed = failUnread(t, o.pool)
	}(o)
	left := weak.Make(o)
	pooltest.CollectUntil(t, func() bool { return left.Value() == nil && pooltest.Count(logged, t.Name()) == 1 })
}

func TestASlowHandlerHoldsUpAShutdownButNoCleanup(t *testing.T) {
	var calls atomic.Int64
	var cleaned atomic.Bool
	finish := make(chan struct{})
	p := newFixture(t, 1, 0, blocking.ErrorHandler(func(error) { calls.Add(1); <-finish }))
	defer close(finish)
	failUnread(t, p.Pool)
	pooltest.CollectUntil(t, func() bool { return calls.Load() == 1 })
	runtime.AddCleanup(new(pooltest.Object), cleaned.Store, true)
	pooltest.CollectUntil(t, cleaned.Load)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, p.Drain(ended), context.Canceled)
}

func TestAnErrorCollectedAfterAShutdownIsLoggedAndNotHandled(t *testing.T) {
	logged, p := pooltest.CaptureLog(t), newFixture(t, 1, 0)
	failed := failUnread(t, p.Pool)
	require.NoError(t, p.Shutdown(t.Context()))
	runtime.KeepAlive(failed)
	pooltest.CollectUntil(t, func() bool { return pooltest.Count(logged, t.Name()) == 1 })
	require.Empty(t, p.reports.All())
}

func TestAHandlerMadeInABubbleIsNotCalledFromOutside(t *testing.T) {
	logged := pooltest.CaptureLog(t)
	var p *blocking.Pool
	synctest.Test(t, func(t *testing.T) {
		heard := make(chan error, 1)
		p, _ = blocking.New(1, 0, blocking.KeepAlive(0), blocking.ErrorHandler(func(err error) { heard <- err }))
		failUnread(t, p)
	})
	pooltest.CollectUntil(t, func() bool { return pooltest.Count(logged, t.Name()) == 1 })
	runtime.KeepAlive(p)
}

func TestTheSubmittersOwnCancellationIsNotReported(t *testing.T) {
	p := newFixture(t, 3, 10)
	ctx, cancel := context.WithCancelCause(t.Context())
	started := make(chan struct{})
	failWith := func(wrap func(context.Context) error) *future.Future[int] {
		defer func() { <-started }()
		return p.submit(ctx, func(ctx context.Context) (int, error) { started <- struct{}{}; <-ctx.Done(); return 0, wrap(ctx) })
	}
	futures := []*future.Future[int]{
		failWith(context.Cause),
		failWith(func(ctx context.Context) error { return fmt.Errorf("query: %w", ctx.Err()) }),
		failWith(func(ctx context.Context) error { return errors.Join(ctx.Err(), errBoom) }),
		p.submit(ctx, one),
		future.Then(ctx, future.NewPromise[int]().Future(), func(context.Context, int) (int, error) { return 0, nil }, future.On(p.Pool)),
	}
	cancel(errors.New("client left"))
	for _, f := range futures {
		<-f.Done()
	}
	pooltest.CollectUntil(t, func() bool { return len(p.reports.All()) >= 1 })
	// A second round gives any wrong report time to arrive. A task's own Timeout is news.
	<-p.submit(t.Context(), untilCancelled, blocking.Timeout(time.Nanosecond)).Done()
	pooltest.CollectUntil(t, func() bool { return len(p.reports.All()) >= 2 })
	require.Len(t, p.reports.All(), 2)
	require.ErrorIs(t, p.reports.All()[0], errBoom)
	require.ErrorIs(t, p.reports.All()[1], context.DeadlineExceeded)
}

func TestTasksKeepTheirSubmittersProfileLabels(t *testing.T) {
	profile := func(context.Context) (string, error) {
		var text strings.Builder
		err := pprof.Lookup("goroutine").WriteTo(&text, 1)
		return text.String(), err
	}
	p, ctx := newFixture(t, 1, 0, blocking.Name("db")), pprof.WithLabels(t.Context(), pprof.Labels("tenant", "north"))
	got, err := blocking.Call(ctx, p.Pool, profile, blocking.Label("query"))
	require.NoError(t, err)
	require.Contains(t, got, `{"magpie.pool":"db", "magpie.task":"query", "tenant":"north"}`)

	cpu, _ := compute.New(compute.Name("cpu"))
	job, err := forkjoin.Async(ctx, func(w *forkjoin.Worker) (string, error) { return profile(w.Context()) }, forkjoin.On(cpu))
	require.NoError(t, err)
	got, _ = job.Get(ctx)
	require.Contains(t, got, `{"magpie.pool":"cpu", "tenant":"north"}`)
	require.NotContains(t, got, `"db", "tenant"`)
}

func TestAHandlerMaySubmitToItsOwnFullPool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p *blocking.Pool
		retried := make(chan struct{})
		p, err := blocking.New(1, 0, blocking.ErrorHandler(func(error) {
			require.NoError(t, p.Go(t.Context(), func(context.Context) { close(retried) }))
		}))
		require.NoError(t, err)
		require.NoError(t, p.Go(t.Context(), func(context.Context) { panic("boom") }))
		<-retried
		require.NoError(t, p.Shutdown(t.Context()))
	})
}

func TestAnObserverOrAHandlerMayWaitForItsOwnFullPoolAndKey(t *testing.T) {
	for name, wait := range waysToWait {
		for _, asHandler := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				var p *fixture
				waited := make(chan error)
				retry := func(err error) {
					if err != nil {
						waited <- errors.Join(wait(t.Context(), p.Pool), p.Go(t.Context(), nothing))
					}
				}
				opt := blocking.Observer(func(o blocking.Observation) { retry(o.Err) })
				if asHandler {
					opt = blocking.ErrorHandler(retry)
				}
				p = newFixture(t, 1, 0, opt)
				p.mustGo(func(context.Context) { panic(errBoom) }, blocking.Key("k"))
				require.NoError(t, <-waited, name)
			})
		}
	}
}

func TestASlowObserverDoesNotLiftTheLimit(t *testing.T) {
	inBubble(t, 1, 10, func(t *testing.T, p *fixture) {
		var atWork pooltest.Gauge
		for range 5 {
			p.mustGo(func(ctx context.Context) {
				if _, err := blocking.Call(ctx, p.Pool, one); err == nil {
					atWork.Sleep(time.Minute)
				}
			})
			p.mustGo(func(context.Context) { atWork.Sleep(time.Minute) })
		}
		require.NoError(t, p.Drain(t.Context()))
		require.Equal(t, 1, atWork.Peak())
	}, blocking.Observer(func(blocking.Observation) { time.Sleep(time.Second) }))
}

func TestAnObserverThatCannotKeepUpSlowsThePoolDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var observing pooltest.Gauge
		oneAtATime := make(chan struct{}, 1)
		p := newFixture(t, 64, 0, blocking.Observer(func(blocking.Observation) {
			observing.During(func() {
				oneAtATime <- struct{}{}
				time.Sleep(100 * time.Microsecond)
				<-oneAtATime
			})
		}))
		for range 3000 {
			p.mustGo(nothing)
		}
		require.NoError(t, p.Drain(t.Context()))
		require.Less(t, observing.Peak(), 500)
	})
}

func TestAPoolThatCalledItsObserverInABubbleCanBeShutDownOutside(t *testing.T) {
	p := newFixture(t, 1, 0, blocking.KeepAlive(0), blocking.Observer(func(blocking.Observation) {}))
	synctest.Test(t, func(t *testing.T) { require.NoError(t, p.Go(t.Context(), nothing)) })
	require.NoError(t, p.Shutdown(t.Context()))
}

func TestAnObserverOfAnExpiredTaskDoesNotHoldUpTheCancellationOfOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newFixture(t, 1, 1, blocking.Observer(func(o blocking.Observation) {
			if !o.Started {
				time.Sleep(time.Hour)
			}
		}))
		ctx, cancel := context.WithCancel(t.Context())
		running := p.submit(ctx, untilCancelled)
		synctest.Wait()
		p.submit(ctx, one)
		start := time.Now()
		cancel()
		require.ErrorIs(t, errorOf(running), context.Canceled)
		require.Zero(t, time.Since(start))
	})
}

func TestObserversThatAllWaitForTheLastTaskSoonLetItStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const n = 2000
		last, start := make(chan struct{}), time.Now()
		p := newFixture(t, 16, n, blocking.Observer(func(blocking.Observation) { <-last }))
		for range n {
			p.mustGo(nothing)
		}
		p.mustGo(func(context.Context) { close(last) })
		<-last
		require.Less(t, time.Since(start), n*time.Millisecond/10)
	})
}
