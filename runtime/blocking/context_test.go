package blocking_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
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
	"github.com/magpie/magpie/runtime/future"
)

func TestQueuedTaskGivesUpItsPlaceWhenItsContextEnds(t *testing.T) {
	inBubble(t, 1, 1, func(t *testing.T, p *fixture) {
		p.fill(1)
		mustNotRun := func(context.Context) (int, error) { panic("ran") }

		ctx, cancel := context.WithCancelCause(t.Context())
		f := p.submit(ctx, mustNotRun)
		cancel(errBoom)
		require.ErrorIs(t, errorOf(f), context.Canceled)
		require.ErrorIs(t, errorOf(f), errBoom)

		f = p.submit(t.Context(), mustNotRun)
		f.Cancel()
		require.Equal(t, future.Cancelled, f.State())

		require.ErrorIs(t, errorOf(p.submit(t.Context(), mustNotRun, blocking.Timeout(time.Second))), context.DeadlineExceeded)

		timed, stop := context.WithTimeout(t.Context(), time.Second)
		defer stop()
		_, err := blocking.Call(timed, p.Pool, mustNotRun)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		p.fill(1)
		require.EqualValues(t, 4, p.Stats().Expired)
		require.Empty(t, p.reports.All())
	})
}

// watchedContext counts the callbacks that are registered with it. It hides its
// parent's values, or package context would register with the parent directly.
type watchedContext struct {
	context.Context
	callbacks *atomic.Int64
}

func (watchedContext) Value(any) any { return nil }

func (c watchedContext) AfterFunc(f func()) func() bool {
	c.callbacks.Add(1)
	stop := context.AfterFunc(c.Context, func() { c.callbacks.Add(-1); f() })
	return func() bool {
		stopped := stop()
		if stopped {
			c.callbacks.Add(-1)
		}
		return stopped
	}
}

func TestTasksQueuedUnderOneContextShareACallbackAndExpireWithIt(t *testing.T) {
	inBubble(t, 1, 100, func(t *testing.T, p *fixture) {
		p.fill(1)
		var callbacks atomic.Int64
		doomed, cancel := context.WithCancel(t.Context())
		contexts := map[rune]context.Context{'d': watchedContext{doomed, &callbacks}, 'k': watchedContext{t.Context(), &callbacks}}
		const order = "ddddkkkkddk"
		var futures []*future.Future[int]
		for _, name := range order {
			futures = append(futures, p.submit(contexts[name], one))
		}
		require.EqualValues(t, 4, callbacks.Load())

		byHand := []int{1, 4, 7} // the middle, the oldest and the newest of a run
		for _, i := range byHand {
			futures[i].Cancel()
		}
		cancel()
		synctest.Wait()
		require.Equal(t, 3, p.Stats().Queued)
		require.EqualValues(t, 2, callbacks.Load())

		p.open()
		for i, name := range order {
			require.Equal(t, name == 'k' && !slices.Contains(byHand, i), errorOf(futures[i]) == nil, "task %d", i)
		}
		require.Zero(t, callbacks.Load())
	})
}

func TestAQueueThatNeverEmptiesReleasesTheContextsOfFinishedTasks(t *testing.T) {
	inBubble(t, 1, 8, func(t *testing.T, p *fixture) {
		wait := func(context.Context) (int, error) { <-p.gate; return 0, nil }
		p.fill(1)
		value := new([1 << 10]byte)
		held := weak.Make(value)
		p.submit(context.WithValue(t.Context(), key{}, value), wait)
		p.submit(t.Context(), wait)
		for range 10 {
			p.submit(t.Context(), wait)
			p.gate <- struct{}{}
			synctest.Wait()
		}
		runtime.GC()
		require.Nil(t, held.Value())
	})
}

func TestASlowHandlerHoldsUpNoOtherTasksExpiry(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that both are queued before either expires
	inBubble(t, 1, 8, func(t *testing.T, p *fixture) {
		p.fill(1)
		start := time.Now()
		unrelated := p.submit(t.Context(), one, blocking.Timeout(0))
		p.mustGo(nothing, blocking.Timeout(0))
		require.ErrorIs(t, errorOf(unrelated), context.DeadlineExceeded)
		require.Zero(t, time.Since(start))
	}, blocking.ErrorHandler(func(error) { time.Sleep(time.Minute) }))
}

func TestTaskQueuedInABurstCanStillBeCancelled(t *testing.T) {
	inBubble(t, 1, 2000, func(t *testing.T, p *fixture) {
		p.fill(500)
		ctx, cancel := context.WithCancel(t.Context())
		byContext := p.submit(ctx, one)
		cancel()
		require.ErrorIs(t, errorOf(byContext), context.Canceled)
		p.fill(3)
		byHand := p.submit(context.Background(), one)
		byHand.Cancel()
		require.Equal(t, future.Cancelled, byHand.State())
	})
}

func TestRunningTaskSeesCancellationAndDeadline(t *testing.T) {
	inBubble(t, 3, 0, func(t *testing.T, p *fixture) {
		ctx, cancel := context.WithCancelCause(t.Context())
		byContext, byHand := p.submit(ctx, untilCancelled), p.submit(t.Context(), untilCancelled)
		var deadline time.Time
		byTimeout := p.submit(t.Context(), func(ctx context.Context) (int, error) {
			deadline, _ = ctx.Deadline()
			return untilCancelled(ctx)
		}, blocking.Timeout(time.Hour))
		synctest.Wait()
		cancel(errBoom)
		byHand.Cancel()
		require.Equal(t, errBoom, errorOf(byContext))
		require.Equal(t, context.Canceled, errorOf(byHand))
		require.Equal(t, context.DeadlineExceeded, errorOf(byTimeout))
		require.True(t, deadline.Equal(time.Now()))
	})
}

func TestGoTaskKeepsValuesButNotCancellation(t *testing.T) {
	inBubble(t, 1, 1, func(t *testing.T, p *fixture) {
		p.fill(1)
		ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), key{}, "kept"), time.Hour)
		var seen []any
		require.NoError(t, p.Go(ctx, func(ctx context.Context) {
			_, hasDeadline := ctx.Deadline()
			seen = []any{ctx.Value(key{}), ctx.Err(), context.Cause(ctx), hasDeadline}
			child, stop := context.WithCancel(ctx)
			defer stop()
			seen = append(seen, child.Err(), ctx.Value(key{}))
		}))
		cancel()
		p.open()
		synctest.Wait()
		require.Equal(t, []any{"kept", nil, nil, false, nil, "kept"}, seen)
		require.ErrorIs(t, p.Go(ctx, nothing), context.Canceled)
	})
}

func TestGoTaskThatTimesOutInTheQueueIsReported(t *testing.T) {
	inBubble(t, 1, 1, func(t *testing.T, p *fixture) {
		p.fill(1)
		p.mustGo(func(context.Context) { panic("ran") }, blocking.Timeout(time.Second), blocking.Label("mail"))
		time.Sleep(2 * time.Second)
		var failure *blocking.TaskError
		require.ErrorAs(t, pooltest.Only(t, p.reports), &failure)
		require.Equal(t, blocking.TaskError{Pool: "blocking", Label: "mail", Err: context.DeadlineExceeded}, *failure)
	})
}

func TestGetThatTimesOutDoesNotCancelTheTask(t *testing.T) {
	inBubble(t, 1, 1, func(t *testing.T, p *fixture) {
		p.fill(1)
		f := p.submit(t.Context(), func(ctx context.Context) (int, error) { return 1, ctx.Err() })
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := f.Get(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		p.open()
		require.NoError(t, errorOf(f))
	})
}

func TestPanicAndGoexitAreReportedAndCostNoWorker(t *testing.T) {
	for want, end := range map[error]func(){errBoom: func() { panic(errBoom) }, future.ErrGoexit: runtime.Goexit} {
		inBubble(t, 1, 3, func(t *testing.T, p *fixture) {
			p.mustGo(func(context.Context) { end() })
			failed := p.submit(t.Context(), func(context.Context) (int, error) { end(); return 0, nil })
			require.NoError(t, errorOf(p.submit(t.Context(), one)))
			require.ErrorIs(t, errorOf(failed), want)
			require.Len(t, p.reports.All(), 2)
			for _, err := range p.reports.All() {
				require.ErrorIs(t, err, want)
			}
			require.EqualValues(t, 2, p.Stats().Failed)
			require.Equal(t, 1, p.Stats().Workers)
		})
	}
}

func TestDefaultHandlerLogsThePanicWithItsStack(t *testing.T) {
	var logged bytes.Buffer
	log.SetOutput(&logged) // where the default slog handler writes
	defer log.SetOutput(os.Stderr)
	p := newFixture(t, 1, 0, blocking.ErrorHandler(nil))
	var panicked *forkjoin.PanicError
	require.ErrorAs(t, errorOf(p.submit(t.Context(), func(context.Context) (int, error) { panic("ouch") })), &panicked)
	require.Equal(t, "ouch", panicked.Value)
	require.Contains(t, logged.String(), "ouch")
	require.Contains(t, logged.String(), t.Name())

	for _, handler := range []func(error){func(error) { panic("broken handler") }, func(error) { runtime.Goexit() }} {
		p = newFixture(t, 1, 0, blocking.ErrorHandler(handler))
		require.Error(t, errorOf(p.submit(t.Context(), func(context.Context) (int, error) { panic("ouch") })))
		require.NoError(t, errorOf(p.submit(t.Context(), one)))
	}
	require.Contains(t, logged.String(), "broken handler")
}

func TestUnreadErrorReachesTheHandlerWhenCollected(t *testing.T) {
	p := newFixture(t, 1, 8)
	fail := func(context.Context) (int, error) { return 0, errBoom }
	require.Error(t, errorOf(p.submit(t.Context(), fail, blocking.Label("read"))))
	cancelled := p.submit(t.Context(), func(ctx context.Context) (int, error) { <-ctx.Done(); return 0, ctx.Err() })
	cancelled.Cancel()
	<-cancelled.Done()
	for round := 1; round <= 2; round++ { // the second round gives any wrong report time to arrive
		<-p.submit(t.Context(), fail, blocking.Label("unread")).Done()
		pooltest.CollectUntil(t, func() bool { return len(p.reports.All()) >= round })
	}
	require.Len(t, p.reports.All(), 2)
	for _, err := range p.reports.All() {
		require.EqualError(t, err, `pool "blocking", task "unread": boom`)
	}
}

func TestNothingOfOneTaskLeaksIntoTheNext(t *testing.T) {
	p := newFixture(t, 1, 1, blocking.Name("db"))
	labels := func(ctx context.Context) (string, error) {
		var profile strings.Builder
		err := pprof.Lookup("goroutine").WriteTo(&profile, 1)
		return fmt.Sprint(ctx.Value(key{}), regexp.MustCompile(`# labels: .*`).FindAllString(profile.String(), -1)), err
	}
	first, err := blocking.Call(context.WithValue(t.Context(), key{}, "first"), p.Pool, func(ctx context.Context) (string, error) {
		defer pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels("left", "behind")))
		return labels(ctx)
	}, blocking.Label("query"))
	require.NoError(t, err)
	require.Equal(t, `first[# labels: {"magpie.pool":"db", "magpie.task":"query"}]`, first)
	second, err := blocking.Call(t.Context(), p.Pool, labels)
	require.NoError(t, err)
	require.Equal(t, `<nil> [# labels: {"magpie.pool":"db"}]`, second)
}

func TestResultsClosuresAndContextsAreReleased(t *testing.T) {
	p := newFixture(t, 1, 1000)

	// A kept future keeps its result alone, and a kept context its values alone.
	captured, capturedGone := pooltest.NewObject()
	value, valueGone := pooltest.NewObject()
	kept := p.submit(context.WithValue(t.Context(), key{}, value), func(ctx context.Context) (int, error) {
		ctx.Done()
		return int(captured[0]), nil
	})
	require.NoError(t, errorOf(kept))
	pooltest.CollectUntil(t, func() bool { return capturedGone() && valueGone() })

	var keptContext context.Context
	var resultGone func() bool
	_, err := blocking.Call(t.Context(), p.Pool, func(ctx context.Context) (result *pooltest.Object, _ error) {
		keptContext = ctx
		result, resultGone = pooltest.NewObject()
		return result, nil
	})
	require.NoError(t, err)
	pooltest.CollectUntil(t, resultGone)

	// An idle pool keeps nothing of a burst.
	value, valueGone = pooltest.NewObject()
	ctx := context.WithValue(t.Context(), key{}, value)
	for range 1000 {
		require.NoError(t, p.Go(ctx, nothing))
	}
	pooltest.CollectUntil(t, valueGone)
	runtime.KeepAlive(kept)
	runtime.KeepAlive(keptContext)
}
