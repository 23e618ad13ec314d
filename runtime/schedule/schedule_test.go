package schedule_test

import (
	"context"
	"errors"
	"io"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/runtime/future"
	"github.com/magpie/magpie/runtime/schedule"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errBoom = errors.New("boom")

const ms = time.Millisecond

type fixture struct {
	*schedule.Scheduler
	t       *testing.T
	pool    *blocking.Pool
	reports pooltest.Reports
	epoch   time.Time
	starts  pooltest.Log[int] // in milliseconds
}

func inBubble(t *testing.T, workers int, test func(*testing.T, *fixture), opts ...blocking.Option) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, epoch: time.Now()}
		var err error
		f.pool, err = blocking.New(workers, 0, append(opts, blocking.ErrorHandler(f.reports.Add))...)
		require.NoError(t, err)
		f.Scheduler = schedule.New(f.pool)
		test(t, f)
		require.NoError(t, f.Shutdown(t.Context()))
		require.NoError(t, f.pool.Shutdown(t.Context()))
		require.Zero(t, f.Stats().Entries)
	})
}

// taking returns a task that notes its start and takes the next of the given times, then the last one always.
func (f *fixture) taking(times ...time.Duration) func(context.Context) error {
	return func(context.Context) error {
		f.starts.Add(int(time.Since(f.epoch) / ms))
		time.Sleep(times[min(len(f.starts.All()), len(times))-1])
		return nil
	}
}

func (f *fixture) must(e *schedule.Entry, err error) *schedule.Entry {
	f.t.Helper()
	require.NoError(f.t, err)
	return e
}

func endOf(e *schedule.Entry) error {
	<-e.Done()
	return e.Err()
}

func untilCancelled(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestFixedRateStartsEveryPeriod(t *testing.T) {
	inBubble(t, 2, func(t *testing.T, s *fixture) {
		s.must(s.AtFixedRate(t.Context(), 500*ms, s.taking(300*ms)))
		time.Sleep(1400 * ms)
		require.Equal(t, []int{0, 500, 1000}, s.starts.All())
	})
}

func TestFixedDelayCountsFromTheEndOfARun(t *testing.T) {
	inBubble(t, 2, func(t *testing.T, s *fixture) {
		s.must(s.WithFixedDelay(t.Context(), 500*ms, s.taking(300*ms)))
		time.Sleep(2000 * ms)
		require.Equal(t, []int{0, 800, 1600}, s.starts.All())
	})
}

func TestPeriodicTaskNeitherOverlapsNorPilesUp(t *testing.T) {
	inBubble(t, 8, func(t *testing.T, s *fixture) {
		s.must(s.AtFixedRate(t.Context(), 100*ms, s.taking(350*ms, 100*ms, 0), schedule.InitialDelay(10*ms)))
		time.Sleep(650 * ms)
		require.Equal(t, []int{10, 410, 510, 610}, s.starts.All())
		require.Equal(t, schedule.Stats{Entries: 1, Runs: 4, Skipped: 3}, s.Stats())
	})
}

func TestAfterRunsOnceAndKeepsItsError(t *testing.T) {
	inBubble(t, 1, func(t *testing.T, s *fixture) {
		e := s.must(s.After(t.Context(), time.Second, s.taking(0)))
		require.NoError(t, endOf(e))
		require.Equal(t, []int{1000}, s.starts.All())
		e = s.must(s.After(t.Context(), -time.Hour, func(context.Context) error { return errBoom }, schedule.Label("sweep")))
		require.Equal(t, errBoom, endOf(e))
		require.EqualError(t, pooltest.Only(t, &s.reports), `pool "blocking", task "sweep": boom`)
	})
}

func TestFullPoolDelaysNoOtherTimer(t *testing.T) {
	for _, policy := range []blocking.Policy{blocking.Wait, blocking.CallerRuns} {
		inBubble(t, 1, func(t *testing.T, s *fixture) {
			require.NoError(t, s.pool.Go(t.Context(), func(context.Context) { time.Sleep(time.Second) }))
			late := s.must(s.After(t.Context(), 10*ms, s.taking(0)))
			s.must(s.After(t.Context(), 20*ms, s.taking(0), schedule.On(compute.Default())))
			require.NoError(t, endOf(late))
			require.Equal(t, []int{20, 1000}, s.starts.All())
		}, blocking.FullPolicy(policy))
	}
}

func TestEveryFailureIsReportedAndTheScheduleGoesOn(t *testing.T) {
	for want, fail := range map[error]func() error{
		errBoom:          func() error { return errBoom },
		io.EOF:           func() error { panic(io.EOF) },
		context.Canceled: func() error { return context.Canceled },
		future.ErrGoexit: func() error { runtime.Goexit(); return nil },
	} {
		inBubble(t, 1, func(t *testing.T, s *fixture) {
			s.must(s.AtFixedRate(t.Context(), 100*ms, func(context.Context) error { return fail() }))
			time.Sleep(250 * ms)
			require.Len(t, s.reports.All(), 3)
			require.ErrorIs(t, s.reports.All()[2], want)
			require.Equal(t, schedule.Stats{Entries: 1, Runs: 3, Failures: 3}, s.Stats())
		})
	}
}

func TestRefusedRunIsReportedAndAClosedPoolEndsTheSchedule(t *testing.T) {
	inBubble(t, 1, func(t *testing.T, s *fixture) {
		require.NoError(t, s.pool.Go(t.Context(), func(context.Context) { time.Sleep(50 * ms) }))
		e := s.must(s.AtFixedRate(t.Context(), 100*ms, s.taking(0)))
		time.Sleep(150 * ms)
		require.ErrorIs(t, pooltest.Only(t, &s.reports), blocking.ErrFull)
		s.pool.Close()
		require.ErrorIs(t, endOf(e), blocking.ErrClosed)
		require.ErrorIs(t, s.reports.All()[1], blocking.ErrClosed)
		require.Equal(t, []int{100}, s.starts.All())
	}, blocking.FullPolicy(blocking.Reject))
}

func TestCancelStopsAWaitingQueuedOrRunningTaskQuietly(t *testing.T) {
	inBubble(t, 1, func(t *testing.T, s *fixture) {
		running := s.must(s.WithFixedDelay(t.Context(), ms, untilCancelled))
		queued := s.must(s.After(t.Context(), ms, s.taking(0)))
		waiting := s.must(s.After(t.Context(), time.Hour, s.taking(0)))
		time.Sleep(time.Second)
		for _, e := range []*schedule.Entry{waiting, queued, running} {
			require.NoError(t, e.Err())
			e.Cancel()
			require.ErrorIs(t, endOf(e), context.Canceled)
			e.Cancel()
		}
		time.Sleep(2 * time.Hour)
		require.Empty(t, s.starts.All())
		require.Empty(t, s.reports.All())
	})
}

func TestSingleRunThatNeverHappensIsReported(t *testing.T) {
	inBubble(t, 1, func(t *testing.T, s *fixture) {
		ctx, cancel := context.WithCancel(t.Context())
		orphan, periodic := s.must(s.After(ctx, time.Hour, s.taking(0))), s.must(s.AtFixedRate(ctx, time.Hour, s.taking(0)))
		cancel()
		require.ErrorIs(t, endOf(orphan), context.Canceled)
		require.ErrorIs(t, endOf(periodic), context.Canceled)
		require.ErrorContains(t, pooltest.Only(t, &s.reports), "never ran")

		pending := s.must(s.After(t.Context(), time.Hour, s.taking(0)))
		s.Close()
		require.ErrorIs(t, endOf(pending), schedule.ErrClosed)
		require.ErrorIs(t, s.reports.All()[1], schedule.ErrClosed)
		_, err := s.After(t.Context(), 0, s.taking(0))
		require.ErrorIs(t, err, schedule.ErrClosed)
	})
}

func TestTaskScheduledByATaskOutlivesIt(t *testing.T) {
	inBubble(t, 1, func(t *testing.T, s *fixture) {
		e := s.must(blocking.Call(t.Context(), s.pool, func(ctx context.Context) (*schedule.Entry, error) {
			return s.After(ctx, time.Second, s.taking(0))
		}))
		require.NoError(t, endOf(e))
	})
}

func TestShutdownWaitsForRunsUntilItsDeadline(t *testing.T) {
	inBubble(t, 2, func(t *testing.T, s *fixture) {
		finishing := s.must(s.AtFixedRate(t.Context(), ms, s.taking(time.Second)))
		stuck := s.must(s.After(t.Context(), 0, untilCancelled))
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorIs(t, s.Shutdown(ctx), context.DeadlineExceeded)
		require.ErrorIs(t, finishing.Err(), schedule.ErrClosed)
		require.ErrorIs(t, endOf(stuck), context.Canceled)
		require.Equal(t, []int{0}, s.starts.All())
	})
}

func TestTaskThatShutsDownItsOwnSchedulerGetsANamedError(t *testing.T) {
	inBubble(t, 1, func(t *testing.T, s *fixture) {
		require.ErrorIs(t, endOf(s.must(s.After(t.Context(), 0, s.Shutdown))), schedule.ErrSelfWait)
	})
}

func TestCancelRacingTheTimerEndsTheEntry(t *testing.T) {
	s := schedule.New(compute.Default())
	for i := range 1000 {
		ran := make(chan struct{})
		e, err := s.AtFixedRate(t.Context(), time.Nanosecond, func(ctx context.Context) error {
			select {
			case ran <- struct{}{}:
			case <-ctx.Done():
			}
			return nil
		})
		require.NoError(t, err)
		for range i % 3 {
			<-ran
		}
		e.Cancel()
		require.ErrorIs(t, endOf(e), context.Canceled)
	}
	require.Zero(t, s.Stats().Entries)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	s := schedule.New(nil)
	_, err := s.AtFixedRate(t.Context(), 0, untilCancelled)
	require.ErrorContains(t, err, "period is 0s")
	_, err = s.WithFixedDelay(t.Context(), -ms, untilCancelled)
	require.ErrorContains(t, err, "delay is -1ms")
	_, err = s.After(t.Context(), 0, nil)
	require.ErrorContains(t, err, "task is nil")
	_, err = s.After(t.Context(), 0, untilCancelled)
	require.ErrorContains(t, err, "pool is nil")
}

func TestStoppingAnEntryCancelsOnlyTheRunUnderWay(t *testing.T) {
	for _, byShutdown := range []bool{false, true} {
		inBubble(t, 1, func(t *testing.T, f *fixture) {
			var contexts pooltest.Log[context.Context]
			e := f.must(f.AtFixedRate(t.Context(), time.Second, func(ctx context.Context) error {
				if contexts.Add(ctx); len(contexts.All()) == 2 {
					<-ctx.Done()
				}
				return context.Cause(ctx)
			}))
			time.Sleep(time.Minute)
			if byShutdown {
				late, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				require.ErrorIs(t, f.Shutdown(late), context.DeadlineExceeded)
			} else {
				e.Cancel()
			}
			<-e.Done()
			require.NoError(t, contexts.All()[0].Err())
			require.Error(t, contexts.All()[1].Err())
			require.Empty(t, f.reports.All())
		})
	}
}
