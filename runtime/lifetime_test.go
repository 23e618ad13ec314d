package runtime_test

import (
	"context"
	"io"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/pooltest"
	magpie "github.com/magpie/magpie/runtime"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/future"
)

// A starter has f run as a task under ctx, and returns what cancels that task.
type starter func(rt *magpie.Runtime, ctx context.Context, f func(context.Context)) (cancel func())

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func returning(f func(context.Context)) func(context.Context) (int, error) {
	return func(ctx context.Context) (int, error) { f(ctx); return 0, nil }
}

func defaultPool(rt *magpie.Runtime) *blocking.Pool { return rt.Blocking(magpie.DefaultPool) }

// followers are the kinds of task whose context follows the submitter's.
var followers = map[string]starter{
	"Submit": func(rt *magpie.Runtime, ctx context.Context, f func(context.Context)) func() {
		return must(blocking.Submit(ctx, defaultPool(rt), returning(f))).Cancel
	},
	"Submit with a Timeout": func(rt *magpie.Runtime, ctx context.Context, f func(context.Context)) func() {
		return must(blocking.Submit(ctx, defaultPool(rt), returning(f), blocking.Timeout(1000*time.Hour))).Cancel
	},
	"ForEach": func(rt *magpie.Runtime, ctx context.Context, f func(context.Context)) func() {
		go blocking.ForEach(ctx, defaultPool(rt), []int{0}, func(ctx context.Context, _, _ int) error { f(ctx); return nil }) //nolint:errcheck // f cannot fail
		return func() {}
	},
	"Then": func(rt *magpie.Runtime, ctx context.Context, f func(context.Context)) func() {
		input := future.NewPromise[int]()
		defer input.Complete(0, nil)
		return future.Then(ctx, input.Future(), func(ctx context.Context, _ int) (int, error) { return returning(f)(ctx) }, future.On(rt.Compute())).Cancel
	},
	"Compose": func(rt *magpie.Runtime, ctx context.Context, f func(context.Context)) func() {
		return future.Compose(ctx, future.Completed(0, nil), func(ctx context.Context, _ int) (*future.Future[int], error) {
			f(ctx)
			return future.Completed(0, nil), nil
		}, future.On(defaultPool(rt))).Cancel
	},
	"After": func(rt *magpie.Runtime, ctx context.Context, f func(context.Context)) func() {
		return must(rt.Scheduler().After(ctx, 0, func(ctx context.Context) error { f(ctx); return nil })).Cancel
	},
}

func TestSuccessCancelsNothing(t *testing.T) {
	for name, start := range followers {
		for _, askedInside := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				rt := newRuntime(t)
				ctx, cancel := context.WithCancelCause(t.Context())
				var given context.Context
				var subtask *future.Future[int]
				cancelTask := start(rt, ctx, func(ctx context.Context) {
					if given = ctx; askedInside {
						ctx.Done()
					}
					subtask = must(blocking.Submit(ctx, rt.Blocking("a"), returning(func(ctx context.Context) { <-ctx.Done() })))
				})
				synctest.Wait()
				cancelTask()
				defaultPool(rt).ShutdownNow()
				derived, stop := context.WithCancel(context.WithValue(given, t, 0))
				defer stop()
				time.Sleep(time.Hour)
				require.NoError(t, given.Err(), name)
				require.Equal(t, future.Pending, subtask.State(), name)

				cancel(io.EOF)
				require.Equal(t, context.Canceled, given.Err(), name)
				<-derived.Done()
				<-subtask.Done()
				require.Equal(t, []error{io.EOF, io.EOF}, []error{context.Cause(given), context.Cause(derived)}, name)
			})
		}
	}
}

func TestCancellingARunningTaskReachesWhatItsFinishedSubtasksLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := defaultPool(newRuntime(t))
		var left context.Context
		var nest func(depth int) func(context.Context)
		nest = func(depth int) func(context.Context) {
			return func(ctx context.Context) {
				if left = ctx; depth > 0 {
					must(blocking.Call(ctx, p, returning(nest(depth-1))))
				}
			}
		}
		outer := must(blocking.Submit(t.Context(), p, returning(func(ctx context.Context) { nest(5)(ctx); <-left.Done() })))
		synctest.Wait()
		outer.Cancel()
		require.Equal(t, context.Canceled, left.Err())
		<-outer.Done()
	})
}

func TestATimeoutRemainsTheDeadlineOfWhatItsTaskLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := defaultPool(newRuntime(t)), time.Now()
		leave := func(ctx context.Context) (context.Context, error) { return ctx, nil }
		polled := must(blocking.Call(t.Context(), p, leave, blocking.Timeout(time.Minute)))
		awaited := must(blocking.Call(polled, p, leave, blocking.Timeout(time.Hour)))
		derived, stop := context.WithCancel(awaited)
		defer stop()
		deadline, _ := awaited.Deadline()
		require.Equal(t, time.Minute, deadline.Sub(start))
		<-derived.Done()
		synctest.Wait() // the contexts may have a timer each
		require.Equal(t, time.Minute, time.Since(start))
		for _, ctx := range []context.Context{polled, awaited, derived} {
			require.Equal(t, context.DeadlineExceeded, ctx.Err())
		}
	})
}

// What is left of a task may be no more than a channel or a callback.
func TestWhatATaskLeftIsCancelledAfterItsContextIsCollected(t *testing.T) {
	p := defaultPool(newRuntime(t))
	ctx, cancel := context.WithCancel(t.Context())
	called := make(chan struct{})
	own := must(blocking.Call(ctx, p, func(ctx context.Context) (<-chan struct{}, error) { return ctx.Done(), nil }))
	must(blocking.Call(ctx, p, returning(func(ctx context.Context) {
		context.AfterFunc(context.WithValue(ctx, t, 0), func() { close(called) })
	})))
	for range 4 {
		object, collected := pooltest.NewObject()
		runtime.KeepAlive(object)
		pooltest.CollectUntil(t, collected)
	}
	require.Empty(t, own)
	cancel()
	<-own
	<-called
}

// chainLength steps would keep more than the slack if each kept 80 bytes.
const chainLength, slack = 5000, 384 << 10

func TestAnEndlessChainTakesConstantMemory(t *testing.T) {
	chains := map[string]starter{
		"Go": func(rt *magpie.Runtime, ctx context.Context, f func(context.Context)) func() {
			assert.NoError(t, defaultPool(rt).Go(ctx, f, blocking.Timeout(time.Hour)))
			return nil
		},
		"Async": func(rt *magpie.Runtime, ctx context.Context, f func(context.Context)) func() {
			return must(forkjoin.Async(context.WithoutCancel(ctx), func(w *forkjoin.Worker) (int, error) { return returning(f)(w.Context()) })).Cancel
		},
	}
	for name, start := range followers {
		chains[name] = start
	}
	for name, start := range chains {
		t.Run(name, func(t *testing.T) {
			rt, before, last := newRuntime(t), pooltest.LiveHeap(), make(chan context.Context)
			var step func(n int) func(context.Context)
			step = func(n int) func(context.Context) {
				return func(ctx context.Context) {
					if n%2 == 0 {
						ctx.Done()
					}
					if n == chainLength {
						last <- ctx
						last <- ctx
					} else {
						start(rt, ctx, step(n+1))
					}
				}
			}
			start(rt, t.Context(), step(0))
			<-last
			defer func() { <-last }()
			pooltest.RequireHeapFallsTo(t, before+slack)
		})
	}
}

func TestPagingWithComposeTakesConstantMemory(t *testing.T) {
	for _, linger := range []bool{false, true} {
		p, before := defaultPool(newRuntime(t)), pooltest.LiveHeap()
		reached, end := make(chan struct{}), future.NewPromise[int]()
		var middle *future.Future[int]
		var page func(context.Context, int) (*future.Future[int], error)
		page = func(ctx context.Context, n int) (*future.Future[int], error) {
			if n == chainLength {
				close(reached)
				return end.Future(), nil
			}
			fetched := must(blocking.Submit(ctx, p, func(context.Context) (int, error) { return n + 1, nil }, blocking.Timeout(time.Hour)))
			rest := future.Compose(ctx, fetched, page, future.On(p))
			if n == chainLength-10 {
				middle = rest
			}
			for i := 0; linger && n%2 == 0 && i < 20; i++ { // so that later steps return first
				runtime.Gosched()
			}
			return rest, nil
		}
		all := must(page(t.Context(), 0))
		<-reached
		pooltest.RequireHeapFallsTo(t, before+slack)
		end.Complete(7, nil)
		require.Equal(t, []int{7, 7}, must(future.All(all, middle).Get(t.Context())))
	}
}

func TestAChainOfComposeThatGrowsAtItsHeadTakesConstantMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		on, before := future.On(defaultPool(newRuntime(t))), pooltest.LiveHeap()
		end := future.NewPromise[int]()
		head, middle := end.Future(), end.Future()
		for n := range chainLength {
			rest := head
			head = future.Compose(t.Context(), future.Completed(0, nil), func(context.Context, int) (*future.Future[int], error) { return rest, nil }, on)
			synctest.Wait()
			if n == chainLength-10 {
				middle = head
			}
		}
		require.Less(t, pooltest.LiveHeap(), before+slack)
		end.Complete(7, nil)
		require.Equal(t, []int{7, 7}, must(future.All(head, middle).Get(t.Context())))
	})
}

func TestALongLivedContextKeepsNoFinishedTask(t *testing.T) {
	p, before := defaultPool(newRuntime(t)), pooltest.LiveHeap()
	for range chainLength {
		must(blocking.Call(t.Context(), p, returning(func(ctx context.Context) {
			_, cancel := context.WithCancel(ctx)
			cancel()
		}), blocking.Timeout(time.Hour)))
	}
	pooltest.RequireHeapFallsTo(t, before+slack)
}

func TestAStepWhoseContextEndsLetsGoOfItsInput(t *testing.T) {
	never, before := future.NewPromise[int]().Future(), pooltest.LiveHeap()
	ctx, cancel := context.WithCancel(t.Context())
	var steps []*future.Future[int]
	for range chainLength {
		steps = append(steps, future.Then(ctx, never, func(context.Context, int) (int, error) { panic("ran") }))
	}
	cancel()
	_, err := future.Any(steps...).Get(t.Context())
	require.ErrorIs(t, err, context.Canceled)
	pooltest.RequireHeapFallsTo(t, before+slack)
	require.Equal(t, future.Pending, never.State())
}

func TestContextsFromABubbleCanBeCollectedDuringAndAfterIt(t *testing.T) {
	collect := func() {
		for range 5 {
			runtime.GC()
		}
	}
	defer collect()
	synctest.Test(t, func(t *testing.T) {
		p := defaultPool(newRuntime(t))
		for range 100 {
			must(blocking.Call(t.Context(), p, returning(func(ctx context.Context) { ctx.Done() }), blocking.Timeout(time.Hour)))
		}
		collect()
	})
}

func TestAKeptContextKeepsNeitherABatchNorAStream(t *testing.T) {
	p := defaultPool(newRuntime(t))
	var kept []context.Context
	keep := func(ctx context.Context, _ *pooltest.Object) (int, error) { kept = append(kept, ctx); return 0, nil }
	item, collected := pooltest.NewObject()
	items := []*pooltest.Object{item}
	must(blocking.MapErr(t.Context(), p, items, keep))
	for _, err := range blocking.Stream(t.Context(), p, slices.Values(items), keep) {
		require.NoError(t, err)
	}
	pooltest.CollectUntil(t, collected)
	require.Len(t, kept, 2)
}
