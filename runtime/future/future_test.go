package future_test

import (
	"context"
	"errors"
	"io"
	"runtime"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/runtime/future"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errBoom = errors.New("boom")

func increment(_ context.Context, n int) (int, error) { return n + 1, nil }

func add(_ context.Context, a, b int) (int, error) { return a + b, nil }

func mustNotRun[T any](context.Context, T) (int, error) { panic("ran") }

func valueOf[R any](t *testing.T, f *future.Future[R]) R {
	t.Helper()
	value, err := f.Get(t.Context())
	require.NoError(t, err)
	return value
}

func errorOf[R any](f *future.Future[R]) error {
	_, err := f.Get(context.Background())
	return err
}

// after returns a future that completes when d has passed.
func after(d time.Duration, value int, err error) *future.Future[int] {
	p := future.NewPromise[int]()
	time.AfterFunc(d, func() { p.Complete(value, err) })
	return p.Future()
}

func blockingPool(t *testing.T, workers, queue int, opts ...blocking.Option) *blocking.Pool {
	p, err := blocking.New(workers, queue, opts...)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, p.Shutdown(context.Background()))
		pooltest.RequireAtRest(t, p.Stats())
	})
	return p
}

func TestPromiseCompletesOnce(t *testing.T) {
	p := future.NewPromise[int]()
	done := p.Future().Done()
	require.Equal(t, "pending", p.Future().State().String())
	require.True(t, p.Complete(1, nil))
	require.False(t, p.Complete(2, errBoom))
	p.Future().Cancel()
	<-done
	require.Equal(t, "succeeded", p.Future().State().String())
	require.Equal(t, 1, valueOf(t, p.Future()))

	p = future.NewPromise[int]()
	p.Future().Cancel()
	require.False(t, p.Complete(1, nil))
	<-p.Future().Done()
	require.Equal(t, "cancelled", p.Future().State().String())
}

func TestGetPrefersAResultToAnEndedContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := future.Completed(1, nil).Get(ctx)
	require.NoError(t, err)
	_, err = future.NewPromise[int]().Future().Get(ctx)
	require.Equal(t, context.Canceled, err)
}

func TestFourDoubledAndCombinedWithThreeIsEleven(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		doubled := future.Then(t.Context(), after(time.Second, 4, nil), func(_ context.Context, n int) (int, error) { return 2 * n, nil })
		require.Equal(t, 11, valueOf(t, future.Combine(t.Context(), doubled, future.Completed(3, nil), add)))
	})
}

func TestErrorSkipsLaterStepsAndReachesRecovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		f := future.Then(ctx, after(time.Second, 0, errBoom), mustNotRun)
		f = future.Compose(ctx, f, func(context.Context, int) (*future.Future[int], error) { panic("ran") })
		f = future.Combine(ctx, future.NewPromise[int]().Future(), f, add)
		recovered := future.Recover(ctx, f, func(_ context.Context, err error) (int, error) { return len(err.Error()), nil })
		require.Equal(t, len("boom"), valueOf(t, future.Recover(ctx, recovered, mustNotRun)))
		require.Equal(t, future.Failed, f.State())
	})
}

func TestComposeHasTheInnerResultAndHoldsNoWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := blockingPool(t, 1, 0)
		inner := future.NewPromise[int]()
		var given context.Context
		compose := func(result *future.Future[int]) *future.Future[int] {
			return future.Compose(t.Context(), future.Completed(0, nil), func(ctx context.Context, _ int) (*future.Future[int], error) {
				given = ctx
				return result, nil
			}, future.On(p))
		}
		f := compose(inner.Future())
		synctest.Wait()
		require.Zero(t, p.Stats().Active)
		require.NoError(t, given.Err())
		inner.Complete(7, nil)
		require.Equal(t, 7, valueOf(t, f))

		require.Equal(t, errBoom, errorOf(compose(future.Completed(0, errBoom))))
		require.ErrorContains(t, errorOf(compose(nil)), "nil future")
	})
}

func TestCancellingComposeCancelsWhatItStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := blockingPool(t, 1, 0)
		var inner *future.Future[int]
		f := future.Compose(t.Context(), future.Completed(0, nil), func(ctx context.Context, _ int) (_ *future.Future[int], err error) {
			inner, err = blocking.Submit(ctx, p, func(ctx context.Context) (int, error) { <-ctx.Done(); return 0, ctx.Err() })
			return inner, err
		})
		synctest.Wait()
		require.Equal(t, future.Pending, inner.State())
		f.Cancel()
		require.ErrorIs(t, errorOf(f), context.Canceled)
		require.ErrorIs(t, errorOf(inner), context.Canceled)
	})
}

func TestAComposeThatAnotherHasReturnedStillCancelsWhatItStarted(t *testing.T) {
	for _, innerDelay := range []time.Duration{time.Second, 3 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			var stepCtx context.Context
			inner := future.Compose(t.Context(), after(innerDelay, 0, nil), func(ctx context.Context, _ int) (*future.Future[int], error) {
				stepCtx = ctx
				return future.NewPromise[int]().Future(), nil
			})
			outer := future.Compose(t.Context(), after(2*time.Second, 0, nil), func(context.Context, int) (*future.Future[int], error) { return inner, nil })
			time.Sleep(4 * time.Second)
			synctest.Wait()
			inner.Cancel()
			require.ErrorIs(t, stepCtx.Err(), context.Canceled, "its step ran after %v", innerDelay)
			require.ErrorIs(t, errorOf(outer), context.Canceled)
		})
	}
}

func TestCancellingAStepSkipsItAndLeavesItsInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := after(time.Second, 1, nil)
		step := future.Then(t.Context(), in, mustNotRun)
		later := future.Then(t.Context(), step, mustNotRun)
		step.Cancel()
		require.Equal(t, future.Cancelled, later.State())

		ctx, cancel := context.WithCancel(t.Context())
		step = future.Then(ctx, in, mustNotRun)
		cancel()
		require.Equal(t, 1, valueOf(t, in))
		require.ErrorIs(t, errorOf(step), context.Canceled)
	})
}

func TestCancelRacingTheInputAlwaysCompletesTheStep(t *testing.T) {
	for range 2000 {
		p := future.NewPromise[int]()
		step := future.Then(t.Context(), p.Future(), increment)
		go step.Cancel()
		p.Complete(1, nil)
		if n, err := step.Get(t.Context()); err == nil {
			require.Equal(t, 2, n)
		} else {
			require.ErrorIs(t, err, context.Canceled)
		}
	}
}

func TestAllKeepsOrderAndFailsAtTheFirstError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		require.Empty(t, valueOf(t, future.All[int]()))
		require.Equal(t, []int{1, 2, 3}, valueOf(t, future.All(after(time.Hour, 1, nil), after(time.Second, 2, nil), future.Completed(3, nil))))
		never := future.NewPromise[int]().Future()
		require.Equal(t, errBoom, errorOf(future.All(never, after(time.Second, 0, errBoom))))
		require.Equal(t, future.Pending, never.State())
	})
}

func TestAnyTakesTheFirstSuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failed := after(time.Second, 0, errBoom)
		require.Equal(t, 2, valueOf(t, future.Any(failed, future.NewPromise[int]().Future(), after(time.Minute, 2, nil))))
		err := errorOf(future.Any(failed, after(time.Second, 0, io.EOF)))
		require.ErrorIs(t, err, errBoom)
		require.ErrorIs(t, err, io.EOF)
		require.ErrorContains(t, errorOf(future.Any[int]()), "at least one")
	})
}

func TestTimeoutLeavesItsInputRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := after(time.Minute, 1, nil)
		require.ErrorIs(t, errorOf(future.Timeout(slow, time.Second)), context.DeadlineExceeded)
		require.Equal(t, 1, valueOf(t, future.Timeout(slow, time.Hour)))
		require.Equal(t, 1, valueOf(t, future.Timeout(slow, 0)))
	})
}

func TestContinuationRunsOnItsPoolAndNeverOnTheCompleter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, in := blockingPool(t, 1, 0), future.NewPromise[int]()
		release := make(chan struct{})
		wait := func(context.Context, int) (int, error) { <-release; return 0, nil }
		steps := []*future.Future[int]{future.Then(t.Context(), in.Future(), wait)}
		for range 3 {
			steps = append(steps, future.Then(t.Context(), in.Future(), wait, future.On(p)))
		}
		in.Complete(1, nil)
		require.Equal(t, 1, compute.Default().AsyncStats().Active)
		require.Equal(t, []int{1, 2}, []int{p.Stats().Active, p.Stats().Waiting})

		steps[3].Cancel()
		require.Equal(t, 1, p.Stats().Waiting)
		close(release)
		valueOf(t, future.All(steps[:3]...))
	})
}

func TestContinuationThatItsPoolWillNotRunFails(t *testing.T) {
	for want, policy := range map[error]blocking.Policy{blocking.ErrFull: blocking.Reject, blocking.ErrDropped: blocking.DropNewest, blocking.ErrClosed: blocking.Wait} {
		synctest.Test(t, func(t *testing.T) {
			p := blockingPool(t, 1, 0, blocking.FullPolicy(policy), blocking.ErrorHandler(func(error) {}))
			require.NoError(t, p.Go(t.Context(), func(ctx context.Context) { <-ctx.Done() }))
			step := future.Then(t.Context(), after(time.Second, 1, nil), mustNotRun, future.On(p))
			time.Sleep(time.Minute)
			require.Empty(t, p.ShutdownNow())
			require.ErrorIs(t, errorOf(step), want)
		})
	}
}

func TestLongChainNeitherOverflowsNorLeaks(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	const length = 100_000
	for _, failure := range []error{nil, errBoom} {
		first := future.NewPromise[int]()
		firstLeft := weak.Make(first)
		last := first.Future()
		for range length {
			last = future.Then(context.Background(), last, increment)
		}
		first.Complete(0, failure)
		n, err := last.Get(t.Context())
		require.Equal(t, failure, err)
		if err == nil {
			require.Equal(t, length, n)
		}
		pooltest.CollectUntil(t, func() bool { return firstLeft.Value() == nil })
		runtime.KeepAlive(last)
	}
}

func TestDeeplyRecursiveComposeFinishes(t *testing.T) {
	var countDown func(ctx context.Context, n int) (*future.Future[int], error)
	countDown = func(ctx context.Context, n int) (*future.Future[int], error) {
		if n == 0 {
			return future.Completed(-1, nil), nil
		}
		return future.Compose(ctx, future.Completed(n-1, nil), countDown), nil
	}
	f, _ := countDown(t.Context(), 10_000)
	require.Equal(t, -1, valueOf(t, f))
}

func TestLongLivedFutureForgetsFinishedListeners(t *testing.T) {
	never := future.NewPromise[*pooltest.Object]().Future()
	object, collected := pooltest.NewObject()
	valueOf(t, future.Any(never, future.Completed(object, nil)))
	for range 100 {
		valueOf(t, future.Any(never, future.Completed[*pooltest.Object](nil, nil)))
	}
	pooltest.CollectUntil(t, collected)
	runtime.KeepAlive(never)
}

func TestUnreadErrorIsReportedOnceFromTheEndOfItsChain(t *testing.T) {
	var reports pooltest.Reports
	p := blockingPool(t, 1, 4, blocking.ErrorHandler(reports.Add))
	fail := func(err error) *future.Future[int] {
		f, submitErr := blocking.Submit(t.Context(), p, func(context.Context) (int, error) { return 0, err })
		require.NoError(t, submitErr)
		<-f.Done()
		return f
	}
	<-future.Timeout(future.Then(t.Context(), fail(errBoom), increment, future.On(p)), time.Hour).Done()
	pooltest.CollectUntil(t, func() bool { return len(reports.All()) >= 1 })

	// All passes on one error, so the other is still unread.
	require.Equal(t, errBoom, errorOf(future.All(fail(errBoom), fail(io.EOF))))
	pooltest.CollectUntil(t, func() bool { return len(reports.All()) >= 2 })
	require.Len(t, reports.All(), 2)
	require.ErrorIs(t, reports.All()[0], errBoom)
	require.ErrorIs(t, reports.All()[1], io.EOF)
}
