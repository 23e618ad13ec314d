package runtime_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/pooltest"
	magpie "github.com/magpie/magpie/runtime"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/runtime/future"
	"github.com/magpie/magpie/runtime/schedule"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newRuntime(t *testing.T, opts ...magpie.Option) *magpie.Runtime {
	rt, err := magpie.New(append(opts,
		magpie.ComputePool(compute.Workers(1)), magpie.BlockingPool("a", 1, 1), magpie.BlockingPool("b", 1, 0))...)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, rt.Shutdown(context.Background()))
		pooltest.RequireAtRest(t, rt.Stats().Async)
		for _, s := range rt.Stats().Blocking {
			pooltest.RequireAtRest(t, s)
		}
	})
	return rt
}

func TestOneSnapshotAndOneHandlerCoverEveryPart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reports pooltest.Reports
		rt := newRuntime(t, magpie.ErrorHandler(reports.Add))
		require.NoError(t, rt.Blocking("a").Go(t.Context(), func(context.Context) { panic("a") }))
		_, err := forkjoin.Async(t.Context(), func(*forkjoin.Worker) (int, error) { panic("compute") }, forkjoin.On(rt.Compute()))
		require.NoError(t, err)
		_, err = rt.Scheduler().After(t.Context(), 0, func(context.Context) error { return io.EOF })
		require.NoError(t, err)
		synctest.Wait()

		s := rt.Stats()
		require.Equal(t, []uint64{1, 1, 1, 0, 1, 1}, []uint64{s.Compute.Jobs, s.Async.Failed, s.Blocking["a"].Failed, s.Blocking["b"].Failed, s.Blocking[magpie.DefaultPool].Failed, s.Scheduler.Failures})
		require.Len(t, reports.All(), 3)
	})
}

func TestAcceptedWorkCrossesPoolsWhileTheRuntimeDrains(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rt := newRuntime(t)
		var visited []string
		var visit func(ctx context.Context, route string) error
		visit = func(ctx context.Context, route string) (err error) {
			time.Sleep(time.Second) // the other pools are empty meanwhile
			if route == "" {
				return nil
			}
			next := func(ctx context.Context) {
				visited = append(visited, route[:1])
				assert.NoError(t, visit(ctx, route[1:]))
			}
			if route[0] != 'c' {
				return rt.Blocking(route[:1]).Go(ctx, next)
			}
			_, err = forkjoin.Async(context.WithoutCancel(ctx), func(w *forkjoin.Worker) (int, error) { next(w.Context()); return 0, nil }, forkjoin.On(rt.Compute()))
			return err
		}
		_, err := rt.Scheduler().AtFixedRate(t.Context(), time.Millisecond, func(ctx context.Context) error { return visit(ctx, "abcbaca") })
		require.NoError(t, err)
		synctest.Wait()
		require.NoError(t, rt.Shutdown(t.Context()))
		require.Equal(t, "abcbaca", strings.Join(visited, ""))
		require.ErrorIs(t, rt.Blocking("a").Go(t.Context(), func(context.Context) {}), blocking.ErrClosed)
	})
}

func TestLateShutdownCancelsAndHandsBackFromEveryPool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rt := newRuntime(t)
		var jobs []*future.Future[int]
		for range 2 {
			require.NoError(t, rt.Blocking("a").Go(t.Context(), func(ctx context.Context) { <-ctx.Done() }))
			job, err := forkjoin.Async(t.Context(), func(w *forkjoin.Worker) (int, error) { <-w.Context().Done(); return 0, nil }, forkjoin.On(rt.Compute()))
			require.NoError(t, err)
			jobs = append(jobs, job)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var late *blocking.ShutdownError
		require.ErrorAs(t, rt.Shutdown(ctx), &late)
		require.Len(t, late.Unstarted, 2)
		require.Equal(t, []string{"compute", "a"}, []string{late.Unstarted[0].Pool, late.Unstarted[1].Pool})
		for _, job := range jobs {
			_, err := job.Get(t.Context())
			require.Error(t, err)
		}
	})
}

func TestAsyncJobsThatKeepComingDoNotHoldUpAShutdown(t *testing.T) {
	shutDownUnderTraffic(t, func(ctx context.Context, p *compute.Pool, work func(context.Context) (int, error)) (*future.Future[int], error) {
		return forkjoin.Async(ctx, func(w *forkjoin.Worker) (int, error) {
			n, err := work(w.Context())
			return n, errors.Join(err, w.Err())
		}, forkjoin.On(p))
	})
}

func TestContinuationsThatKeepComingDoNotHoldUpAShutdown(t *testing.T) {
	shutDownUnderTraffic(t, func(ctx context.Context, p *compute.Pool, work func(context.Context) (int, error)) (*future.Future[int], error) {
		input := future.NewPromise[int]()
		defer input.Complete(0, nil)
		return future.Then(ctx, input.Future(), func(ctx context.Context, _ int) (int, error) { return work(ctx) }, future.On(p)), nil
	})
}

func TestTimersThatKeepComingDoNotHoldUpAShutdown(t *testing.T) {
	shutDownUnderTraffic(t, func(ctx context.Context, p *compute.Pool, work func(context.Context) (int, error)) (*future.Future[int], error) {
		result := future.NewPromise[int]()
		_, err := schedule.New(p).After(ctx, 0, func(ctx context.Context) error {
			result.Complete(work(ctx))
			return nil
		})
		return result.Future(), err
	})
}

// shutDownUnderTraffic requires a shutdown to end while outsiders keep starting
// compute work, and all of that work to succeed.
func shutDownUnderTraffic(t *testing.T, start func(context.Context, *compute.Pool, func(context.Context) (int, error)) (*future.Future[int], error)) {
	synctest.Test(t, func(t *testing.T) {
		rt := newRuntime(t)
		traffic, stop := context.WithTimeout(t.Context(), time.Hour)
		var callers sync.WaitGroup
		defer callers.Wait()
		defer stop()
		for i := range 2 {
			callers.Go(func() {
				for traffic.Err() == nil {
					job, err := start(t.Context(), rt.Compute(), func(ctx context.Context) (int, error) {
						// Until the shutdown, the two callers' tasks keep this pool busy too.
						_ = rt.Blocking("a").Go(ctx, func(context.Context) { time.Sleep(2 * time.Second) })
						time.Sleep(time.Second + time.Duration(i))
						return 0, ctx.Err()
					})
					if assert.NoError(t, err) {
						_, err = job.Get(t.Context())
						assert.NoError(t, err)
					}
				}
			})
		}
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.NoError(t, rt.Shutdown(ctx))
	})
}

func TestTaskThatShutsDownItsRuntimeGetsANamedError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rt := newRuntime(t)
		_, err := blocking.Call(t.Context(), rt.Blocking("b"), func(ctx context.Context) (int, error) { return 0, rt.Shutdown(ctx) })
		require.ErrorIs(t, err, blocking.ErrSelfWait)
		require.ErrorIs(t, rt.Blocking("a").Go(t.Context(), func(context.Context) {}), blocking.ErrClosed)
	})
}

func TestMistakesAreNamed(t *testing.T) {
	for want, opt := range map[string]magpie.Option{
		`pool "db": each needs a name`:      magpie.BlockingPool("db", 1, 1),
		`pool "": each needs a name`:        magpie.BlockingPool("", 1, 1),
		`pool "x": blocking: workers is -1`: magpie.BlockingPool("x", -1, 1),
		"a queue of -1":                     magpie.ComputePool(compute.Queue(-1)),
	} {
		_, err := magpie.New(magpie.BlockingPool("db", 1, 1), opt)
		require.ErrorContains(t, err, want)
	}
	require.PanicsWithValue(t, `runtime: no blocking pool is named "c"; there are ["a" "b" "default"]`, func() { newRuntime(t).Blocking("c") })
}

func TestDefaultPoolCanBeSized(t *testing.T) {
	require.Equal(t, 3, newRuntime(t, magpie.BlockingPool(magpie.DefaultPool, 3, 0)).Stats().Blocking[magpie.DefaultPool].MaxWorkers)
}
