package blocking_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/future"
)

func TestShutdownNowHandsBackTheQueuedTasks(t *testing.T) {
	inBubble(t, 1, 2, func(t *testing.T, p *fixture) {
		running := p.submit(t.Context(), untilCancelled)
		var ran []any
		ctx, cancel := context.WithCancel(context.WithValue(t.Context(), key{}, "value"))
		require.NoError(t, p.Go(ctx, func(ctx context.Context) { ran = append(ran, ctx.Value(key{}), ctx.Err()) }, blocking.Label("a")))
		cancel()
		queued := p.submit(t.Context(), func(context.Context) (int, error) { return 0, errBoom }, blocking.Label("b"))
		synctest.Wait()

		back := p.ShutdownNow()
		require.Len(t, back, 2)
		require.Equal(t, []string{"a", "b"}, []string{back[0].Label, back[1].Label})
		require.ErrorIs(t, errorOf(running), blocking.ErrClosed)
		require.ErrorIs(t, errorOf(queued), blocking.ErrClosed)
		require.Empty(t, p.ShutdownNow())
		require.Empty(t, ran)

		require.NoError(t, back[0].Run(back[0].Context))
		require.Equal(t, []any{"value", nil}, ran)
		require.Equal(t, errBoom, back[1].Run(back[1].Context))
	})
}

func TestCloseRefusesNewAndWaitingSubmittersButRunsAcceptedTasks(t *testing.T) {
	inBubble(t, 1, 1, func(t *testing.T, p *fixture) {
		p.fill(2)
		waiting := make(chan error)
		go func() { waiting <- p.Go(t.Context(), nothing) }()
		synctest.Wait()
		p.Close()
		require.ErrorIs(t, <-waiting, blocking.ErrClosed)
		require.ErrorIs(t, p.TryGo(t.Context(), nothing), blocking.ErrClosed)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.Equal(t, context.DeadlineExceeded, p.Drain(ctx))
		p.open()
		require.NoError(t, p.Drain(t.Context()))
		require.EqualValues(t, 2, p.Stats().Completed)
	})
}

func TestAcceptedTasksSubmitSubtasksAndContinueWhileDraining(t *testing.T) {
	for _, queue := range []int{0, 5} {
		inBubble(t, 1, queue, func(t *testing.T, p *fixture) {
			var stale context.Context
			first := p.submit(t.Context(), func(ctx context.Context) (int, error) {
				stale = context.WithoutCancel(ctx)
				time.Sleep(time.Second)
				return depth(p, 3)(ctx)
			})
			second := future.Then(t.Context(), first, func(_ context.Context, n int) (int, error) { return n, nil }, future.On(p.Pool))
			require.NoError(t, p.Shutdown(t.Context()))
			require.Equal(t, future.Succeeded, second.State())
			require.ErrorIs(t, p.Go(stale, nothing), blocking.ErrClosed)
		})
	}
}

func TestDrainingPoolTakesNewContinuationsOnlyFromItsOwnTasks(t *testing.T) {
	inBubble(t, 1, 1, func(t *testing.T, p *fixture) {
		input := future.NewPromise[int]()
		follow := func(ctx context.Context) *future.Future[int] {
			return future.Then(ctx, input.Future(), func(_ context.Context, n int) (int, error) { return n, nil }, future.On(p.Pool))
		}
		var own *future.Future[int]
		p.mustGo(func(ctx context.Context) {
			time.Sleep(time.Second)
			own = follow(ctx)
			input.Complete(1, nil)
		})
		p.Close()
		outside := follow(t.Context())
		require.NoError(t, p.Shutdown(t.Context()))
		require.NoError(t, errorOf(own))
		require.ErrorIs(t, errorOf(outside), blocking.ErrClosed)
	})
}

func TestTaskThatShutsDownItsOwnPoolGetsANamedError(t *testing.T) {
	inBubble(t, 1, 0, func(t *testing.T, p *fixture) {
		require.ErrorIs(t, errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) { return 0, p.Shutdown(ctx) })), blocking.ErrSelfWait)
		require.ErrorIs(t, p.Go(t.Context(), nothing), blocking.ErrClosed)
	})
}

func TestShutdownPastItsDeadlineCancelsAndCarriesTheUnstarted(t *testing.T) {
	inBubble(t, 1, 2, func(t *testing.T, p *fixture) {
		p.mustGo(func(ctx context.Context) { <-ctx.Done() })
		p.fill(2)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := p.Shutdown(ctx)
		var late *blocking.ShutdownError
		require.ErrorAs(t, err, &late)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Len(t, late.Unstarted, 2)
	})
}

func TestNoGoroutineOutlivesShutdown(t *testing.T) {
	p := newFixture(t, 50, 0, blocking.MinWorkers(50))
	p.fill(50)
	p.open()
	require.NoError(t, errorOf(p.submit(t.Context(), one)))
	require.NoError(t, p.Shutdown(t.Context()))
	require.Zero(t, p.Stats().Workers)
	goleak.VerifyNone(t)
}

func TestIdlePoolShutsDownEvenPastTheDeadline(t *testing.T) {
	inBubble(t, 1, 0, func(t *testing.T, p *fixture) {
		require.NoError(t, errorOf(p.submit(t.Context(), one)))
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		require.NoError(t, p.Shutdown(ctx))
	})
}

// Submitters of every kind race cancellation, resizing and two shutdowns. On
// the fake clock they count as a burst, so lock-free admission is in the race too.
func TestEveryAcceptedTaskIsAccountedForWhenSubmitRacesShutdown(t *testing.T) {
	for round := range 60 {
		synctest.Test(t, func(t *testing.T) { raceShutdown(t, round) })
	}
}

func raceShutdown(t *testing.T, round int) {
	random := rand.New(rand.NewPCG(1, uint64(round)))
	p := newFixture(t, 1+random.IntN(4), []int{0, 2, 500}[random.IntN(3)], blocking.FullPolicy(blocking.Policy(round%5)), blocking.KeepAlive(time.Duration(round%2)))
	var plainAccepted, plainRan, offered atomic.Int64
	var futures pooltest.Log[*future.Future[int]]
	var handedBack pooltest.Log[blocking.Unstarted]
	plain := func(context.Context) { plainRan.Add(1) }
	stopAt, abort := 1+random.Int64N(900), random.IntN(2) == 0

	var everyone sync.WaitGroup
	for submitter := range 4 {
		everyone.Go(func() {
			for i := 0; ; i++ {
				if n := offered.Add(1); n == stopAt && abort {
					for _, task := range p.ShutdownNow() {
						handedBack.Add(task)
					}
				} else if n == stopAt || n == stopAt+1 {
					assert.NoError(t, p.Shutdown(t.Context()))
				} else if n%97 == 0 {
					assert.NoError(t, p.Resize(1+i%3, i%200))
				}
				var err error
				if submitter < 2 {
					if err = p.Go(t.Context(), plain, blocking.Label("plain")); err == nil {
						plainAccepted.Add(1)
					}
				} else {
					var f *future.Future[int]
					if f, err = blocking.Submit([]context.Context{t.Context(), context.Background()}[submitter%2], p.Pool, depth(p, i%3)); err == nil {
						if futures.Add(f); i%4 == 0 {
							f.Cancel()
						}
					}
				}
				if i%16 == 0 {
					assert.True(t, pooltest.AddsUp(p.Stats()))
					runtime.Gosched()
				}
				if errors.Is(err, blocking.ErrClosed) && offered.Load() > stopAt {
					return
				}
			}
		})
	}
	everyone.Wait()
	require.NoError(t, p.Shutdown(t.Context()))

	accounted := plainRan.Load()
	for _, task := range handedBack.All() {
		if task.Label == "plain" {
			accounted++
		}
	}
	for _, err := range p.reports.All() {
		if failure, _ := errors.AsType[*blocking.TaskError](err); failure.Label == "plain" {
			accounted++
		}
	}
	require.Equal(t, plainAccepted.Load(), accounted, "round %d", round)
	for _, f := range futures.All() {
		require.NotEqual(t, future.Pending, f.State(), "round %d", round)
		_ = errorOf(f) // or it would be logged as unread
	}
}
