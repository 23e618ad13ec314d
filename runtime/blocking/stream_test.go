package blocking_test

import (
	"context"
	"iter"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/runtime/future"
)

func streamPool(t *testing.T, workers, queue int, opts ...blocking.Option) *blocking.Pool {
	p, err := blocking.New(workers, queue, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Shutdown(context.Background())) })
	return p
}

func secondsLong(n int) iter.Seq[time.Duration] {
	return slices.Values(slices.Repeat([]time.Duration{time.Second}, n))
}

func waitOut(ctx context.Context, d time.Duration) (time.Duration, error) {
	select {
	case <-time.After(d):
		return d, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// tally returns how many results a stream has, and its last error.
func tally[U any](stream iter.Seq2[U, error]) (n int, last error) {
	for _, err := range stream {
		if err != nil {
			last = err
		} else {
			n++
		}
	}
	return n, last
}

func TestAStreamRunsOnAnIdlePoolOfAnyPolicyWithinItsLimit(t *testing.T) {
	for _, policy := range []blocking.Policy{blocking.Wait, blocking.Reject, blocking.CallerRuns, blocking.DropNewest, blocking.DropOldest} {
		synctest.Test(t, func(t *testing.T) {
			p := streamPool(t, 4, 0, blocking.FullPolicy(policy))
			for limit, want := range map[int]time.Duration{2: 20 * time.Second, 100: 10 * time.Second} {
				start := time.Now()
				n, err := tally(blocking.Stream(t.Context(), p, secondsLong(40), waitOut, blocking.Limit(limit)))
				require.NoError(t, err)
				require.Equal(t, 40, n)
				require.Equal(t, want, time.Since(start))
			}
			require.EqualValues(t, 80, p.Stats().Completed)
		})
	}
}

func TestAStreamTakesTurnsWithOtherCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := streamPool(t, 4, 1000)
		go tally(blocking.Stream(t.Context(), p, secondsLong(400), waitOut, blocking.Window(400))) //nolint:errcheck // it is only load
		time.Sleep(1500 * time.Millisecond)
		start := time.Now()
		_, err := blocking.Call(t.Context(), p, func(context.Context) (int, error) { return 0, nil })
		require.NoError(t, err)
		require.Less(t, time.Since(start), time.Second)
	})
}

func TestAStreamIsRejectedOnlyIfItsFirstTaskIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := streamPool(t, 2, 0, blocking.FullPolicy(blocking.Reject))
		occupy := func(context.Context) { time.Sleep(time.Hour) }
		require.NoError(t, p.Go(t.Context(), occupy))
		n, err := tally(blocking.Stream(t.Context(), p, secondsLong(10), waitOut))
		require.NoError(t, err)
		require.Equal(t, 10, n)

		require.NoError(t, p.Go(t.Context(), occupy))
		_, err = tally(blocking.Stream(t.Context(), p, secondsLong(10), waitOut))
		require.ErrorIs(t, err, blocking.ErrFull)
		require.ErrorIs(t, err, blocking.ErrNotStarted)
	})
}

func TestAStreamInsideATaskFinishesOnOneWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := streamPool(t, 1, 0)
		n, err := blocking.Call(t.Context(), p, func(ctx context.Context) (int, error) {
			return tally(blocking.Stream(ctx, p, secondsLong(20), waitOut))
		})
		require.NoError(t, err)
		require.Equal(t, 20, n)
	})
}

func TestAStreamEndsWithThePoolsShutdown(t *testing.T) {
	for _, stop := range []func(*blocking.Pool){(*blocking.Pool).Close, func(p *blocking.Pool) { p.ShutdownNow() }} {
		synctest.Test(t, func(t *testing.T) {
			p := streamPool(t, 2, 0)
			time.AfterFunc(2500*time.Millisecond, func() { stop(p) })
			n, err := tally(blocking.Stream(t.Context(), p, secondsLong(100), waitOut, blocking.KeepGoing()))
			require.ErrorIs(t, err, blocking.ErrClosed)
			require.NotErrorIs(t, err, blocking.ErrNotStarted)
			require.InDelta(t, 5, n, 1)
		})
	}
}

func TestEachCallOfAStreamHasItsOwnTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waits := slices.Concat(make([]time.Duration, 2000), []time.Duration{2 * time.Second, 2 * time.Second, time.Hour, time.Second})
		n, err := tally(blocking.Stream(t.Context(), streamPool(t, 1, 0), slices.Values(waits), waitOut, blocking.Timeout(3*time.Second), blocking.KeepGoing()))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Equal(t, len(waits)-1, n)
	})
}

func TestAPanicOrGoexitEndsAStreamAsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := streamPool(t, 4, 0, blocking.ErrorHandler(func(error) {}))
		failure := func(fail func()) error {
			_, err := tally(blocking.Stream(t.Context(), p, slices.Values([]time.Duration{time.Hour, 0}), func(ctx context.Context, d time.Duration) (time.Duration, error) {
				if d == 0 {
					fail()
				}
				return waitOut(ctx, d)
			}))
			return err
		}
		start := time.Now()
		var panicked *compute.PanicError
		require.ErrorAs(t, failure(func() { panic("bad") }), &panicked)
		require.Equal(t, "bad", panicked.Value)
		require.ErrorIs(t, failure(runtime.Goexit), future.ErrGoexit)
		require.Zero(t, time.Since(start))
	})
}

func TestAStreamNamesABadArgument(t *testing.T) {
	p := streamPool(t, 1, 0)
	for want, stream := range map[string]iter.Seq2[time.Duration, error]{
		"Limit is 0":   blocking.Stream(t.Context(), p, secondsLong(1), waitOut, blocking.Limit(0)),
		"Window is -1": blocking.Stream(t.Context(), p, secondsLong(1), waitOut, blocking.Window(-1)),
		"task is nil":  blocking.Stream[time.Duration, time.Duration](t.Context(), p, secondsLong(1), nil),
	} {
		_, err := tally(stream)
		require.ErrorContains(t, err, want)
	}
}

func TestAStreamThatSucceedsCancelsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		var kept context.Context
		for result, err := range blocking.Stream(ctx, streamPool(t, 2, 0), secondsLong(3), func(ctx context.Context, _ time.Duration) (context.Context, error) {
			return ctx, nil
		}) {
			require.NoError(t, err)
			kept = result
		}
		require.NoError(t, kept.Err())
		cancel()
		<-kept.Done()
	})
}

type oneASecond struct{}

func (oneASecond) Wait(ctx context.Context) error {
	_, err := waitOut(ctx, time.Second)
	return err
}

func TestARateLimitAndAnObserverSeeEveryCallOfAStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var observed atomic.Int64
		instants, start := slices.Values(make([]time.Duration, 500)), time.Now()
		for _, opt := range []blocking.Option{blocking.RateLimit(oneASecond{}), blocking.Observer(func(blocking.Observation) { observed.Add(1) })} {
			_, err := tally(blocking.Stream(t.Context(), streamPool(t, 4, 0, opt), instants, waitOut))
			require.NoError(t, err)
		}
		require.Equal(t, 500*time.Second, time.Since(start))
		require.EqualValues(t, 500, observed.Load())
	})
}

func TestAStreamInsideATaskIsNotAtWorkBesideItsCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := streamPool(t, 1, 0), time.Now()
		_, err := blocking.Call(t.Context(), p, func(ctx context.Context) (_ int, err error) {
			for _, err = range blocking.Stream(ctx, p, secondsLong(10), waitOut) {
				time.Sleep(time.Second)
			}
			return 0, err
		})
		require.NoError(t, err)
		require.Equal(t, 20*time.Second, time.Since(start))
	})
}

func TestAStreamThatNeedsItsOwnTasksKeyGetsANamedError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := streamPool(t, 4, 4)
		_, err := blocking.Call(t.Context(), p, func(ctx context.Context) (int, error) {
			return tally(blocking.Stream(ctx, p, secondsLong(3), waitOut, blocking.Key("k")))
		}, blocking.Key("k"))
		require.ErrorIs(t, err, blocking.ErrKeyWait)
	})
}
