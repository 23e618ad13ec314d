package forkjoin_test

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/runtime/future"
)

func asyncPool(t *testing.T, workers, queue int, opts ...compute.Option) *compute.Pool {
	p, err := compute.New(append(opts, compute.Workers(workers), compute.Queue(queue))...)
	require.NoError(t, err)
	return p
}

func startAsync(t *testing.T, p *compute.Pool, f func(*forkjoin.Worker)) *future.Future[int] {
	t.Helper()
	result, err := forkjoin.Async(t.Context(), func(w *forkjoin.Worker) (int, error) { f(w); return 0, nil }, forkjoin.On(p))
	require.NoError(t, err)
	return result
}

func asyncError[R any](f *future.Future[R]) error {
	_, err := f.Get(context.Background())
	return err
}

func TestAsyncJobsAndContinuationsEachRunAtMostPAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := asyncPool(t, 3, 2), time.Now()
		var jobs, continuations pooltest.Gauge
		var steps []*future.Future[int]
		for range 12 {
			job := startAsync(t, p, func(*forkjoin.Worker) { jobs.Sleep(time.Second) })
			steps = append(steps, future.Then(t.Context(), job, func(context.Context, int) (int, error) {
				continuations.Sleep(2 * time.Second)
				return 0, nil
			}, future.On(p)))
			require.LessOrEqual(t, p.AsyncStats().Queued, 2+2)
		}
		require.NoError(t, asyncError(future.All(steps...)))
		require.Equal(t, []int{3, 3}, []int{jobs.Peak(), continuations.Peak()})
		require.Equal(t, 9*time.Second, time.Since(start))
		pooltest.RequireAtRest(t, p.AsyncStats())
	})
}

func TestContinuationsNeverQueueBehindAsyncJobs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := asyncPool(t, 2, 1), time.Now()
		for range 3 {
			defer asyncError(startAsync(t, p, func(*forkjoin.Worker) { time.Sleep(time.Hour) })) //nolint:errcheck // only waits
		}
		later := future.NewPromise[int]()
		next := func(_ context.Context, n int) (int, error) { return n + 1, nil }
		steps := future.All(future.Then(t.Context(), later.Future(), next, future.On(p)), future.Then(t.Context(), future.Completed(1, nil), next, future.On(p)))
		later.Complete(2, nil)
		require.NoError(t, asyncError(steps))
		require.Zero(t, time.Since(start))
	})
}

func TestAsyncWaitsForRoomUntilItsContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := asyncPool(t, 1, 1)
		startAsync(t, p, func(*forkjoin.Worker) { time.Sleep(time.Hour) })
		queued := startAsync(t, p, doNothing)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := forkjoin.Async(ctx, func(*forkjoin.Worker) (int, error) { panic("ran") }, forkjoin.On(p))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.NoError(t, asyncError(queued))
	})
}

func TestAsyncOnTheDefaultPoolFollowsGOMAXPROCSInSuccessiveBubbles(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, procs := range []int{3, 1, 5} {
		runtime.GOMAXPROCS(procs)
		synctest.Test(t, func(t *testing.T) { // which fails if a goroutine is left
			var running pooltest.Gauge
			var jobs []*future.Future[int]
			for range 10 {
				jobs = append(jobs, startAsync(t, nil, func(w *forkjoin.Worker) { fib(w, 10); running.Sleep(time.Second) }))
			}
			require.NoError(t, asyncError(future.All(jobs...)))
			require.Equal(t, procs, running.Peak())
		})
	}
}

func TestAsyncFailuresReachTheFuture(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reports pooltest.Reports
		p := asyncPool(t, 2, 0, compute.ErrorHandler(reports.Add))
		require.Equal(t, errBoom, asyncError(startAsync(t, p, func(w *forkjoin.Worker) { w.Fail(errBoom) })))

		cancelled := startAsync(t, p, func(w *forkjoin.Worker) { <-w.Context().Done() })
		synctest.Wait()
		cancelled.Cancel()
		require.ErrorIs(t, asyncError(cancelled), context.Canceled)

		var panicked *forkjoin.PanicError
		require.ErrorAs(t, asyncError(startAsync(t, p, func(w *forkjoin.Worker) {
			withThief(w, doNothing, func(*forkjoin.Worker) { panic("ouch") })
		})), &panicked)
		require.Equal(t, "ouch", panicked.Value)
		require.ErrorIs(t, pooltest.Only(t, &reports), panicked)

		require.Equal(t, future.ErrGoexit, asyncError(startAsync(t, p, func(*forkjoin.Worker) { runtime.Goexit() })))
	})
	mustRun(t, func(w *forkjoin.Worker) {
		_, err := forkjoin.Async(t.Context(), func(*forkjoin.Worker) (int, error) { return 0, nil }, forkjoin.In(w))
		require.ErrorContains(t, err, "cannot take In")
	})
}

func TestAsyncOnAClosedPoolRunsOnItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := asyncPool(t, 1, 1)
		startAsync(t, p, func(*forkjoin.Worker) { time.Sleep(time.Hour) })
		queued := startAsync(t, p, doNothing)
		require.NoError(t, p.Close())
		var stack []byte
		require.Equal(t, future.Succeeded, startAsync(t, p, func(*forkjoin.Worker) { stack = debug.Stack() }).State())
		require.Contains(t, string(stack), "forkjoin.Async[...](")
		require.NoError(t, asyncError(future.Then(t.Context(), queued, func(context.Context, int) (int, error) { return 0, nil }, future.On(p))))
	})
}

func TestEveryAsyncJobFinishesHoweverManyAreBlocked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := asyncPool(t, 1, 10)
		var arrivals sync.WaitGroup
		var jobs []*future.Future[int]
		arrivals.Add(1500)
		for range 1500 {
			jobs = append(jobs, startAsync(t, p, func(w *forkjoin.Worker) { arrivals.Done(); w.Block(arrivals.Wait) }))
		}
		require.NoError(t, asyncError(future.All(jobs...)))

		var after pooltest.Gauge
		for range 3 {
			jobs = append(jobs, startAsync(t, p, func(*forkjoin.Worker) { after.Sleep(time.Second) }))
		}
		require.NoError(t, asyncError(future.All(jobs...)))
		require.Equal(t, 1, after.Peak())
		pooltest.RequireAtRest(t, p.AsyncStats())
	})
}

func TestBlockedAsyncJobsDoNotAllStartAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := asyncPool(t, 2, 5000)
		var blocked pooltest.Gauge
		var jobs []*future.Future[int]
		for range 5000 {
			jobs = append(jobs, startAsync(t, p, func(w *forkjoin.Worker) { w.Block(func() { blocked.Sleep(5 * time.Millisecond) }) }))
		}
		require.NoError(t, asyncError(future.All(jobs...)))
		require.Greater(t, blocked.Peak(), 256)
		require.Less(t, blocked.Peak(), 1000)
	})
}

// Each job that comes back from Block makes way for another, and the ticks add a few more.
func TestBlockedAsyncJobsAreNotHeldAtTheCapOfSpares(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const n, wait, freeSpares = 10_000, 10 * time.Millisecond, 256
		p, start := asyncPool(t, 2, n), time.Now()
		var jobs []*future.Future[int]
		for range n {
			jobs = append(jobs, startAsync(t, p, func(w *forkjoin.Worker) { w.Block(func() { time.Sleep(wait) }) }))
		}
		_, err := future.All(jobs...).Get(t.Context())
		require.NoError(t, err)
		require.Less(t, time.Since(start), n*wait/freeSpares*4/5)
	})
}

func TestComputeAndBlockingAlternateOnOneWorkerEach(t *testing.T) {
	for _, queue := range []int{0, 4} {
		synctest.Test(t, func(t *testing.T) {
			cpu := asyncPool(t, 1, queue)
			disk, err := blocking.New(1, queue)
			require.NoError(t, err)
			var alternate func(ctx context.Context, rounds int) (int, error)
			alternate = func(ctx context.Context, rounds int) (int, error) {
				if rounds == 0 {
					return 0, nil
				}
				job, err := forkjoin.Async(ctx, func(w *forkjoin.Worker) (int, error) {
					return blocking.Call(w.Context(), disk, func(ctx context.Context) (int, error) { return alternate(ctx, rounds-1) })
				}, forkjoin.On(cpu))
				if err != nil {
					return 0, err
				}
				n, err := job.Get(ctx)
				return n + 1, err
			}
			n, err := alternate(t.Context(), 4)
			require.NoError(t, err)
			require.Equal(t, 4, n)
			require.NoError(t, disk.Shutdown(t.Context()))
		})
	}
}
