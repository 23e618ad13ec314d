package forkjoin_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/sizing"
)

func identity(_ context.Context, i int) (int, error) { return i, nil }

// counting yields 0, 1, 2 … without end, and counts them in read.
func counting(read *int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for {
			if *read++; !yield(*read - 1) {
				return
			}
		}
	}
}

func TestStreamYieldsEveryResultInOrder(t *testing.T) {
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		for _, n := range []int{0, 1, 7, 20_000} {
			stream := forkjoin.Stream(t.Context(), upTo(n), identity, on)
			for range 2 {
				next := 0
				for got, err := range stream {
					if err != nil || got != next {
						t.Fatalf("got %d, %v; want %d", got, err, next)
					}
					next++
				}
				require.Equal(t, n, next)
			}
		}
	})
}

func TestStream2MapsPairs(t *testing.T) {
	var got []int
	product := func(_ context.Context, i, x int) (int, error) { return i * x, nil }
	for x, err := range forkjoin.Stream2(t.Context(), slices.All([]int{5, 6, 7}), product) {
		require.NoError(t, err)
		got = append(got, x)
	}
	require.Equal(t, []int{0, 6, 14}, got)
}

func TestStreamHoldsABoundedWindow(t *testing.T) {
	slow := func(_ context.Context, i int) (int, error) {
		time.Sleep(time.Duration(1+i%9) * time.Millisecond)
		return i, nil
	}
	for name, c := range map[string]struct {
		f            func(context.Context, int) (int, error)
		window, most int
	}{
		"slow items":          {slow, 0, 4 * 2},
		"tiny items":          {identity, 0, 1024 * 2},
		"a window of one":     {identity, 1, 1},
		"a window of hundred": {identity, 100, 100},
	} {
		synctest.Test(t, func(t *testing.T) {
			read, held := 0, 0
			for i, err := range forkjoin.Stream(t.Context(), counting(&read), c.f, onPool(t, 2), forkjoin.Window(c.window)) {
				require.NoError(t, err)
				if held = max(held, read-i); i == 5000 {
					break
				}
			}
			require.LessOrEqual(t, held, c.most, name)
		})
	}
}

func TestStreamKeepsEveryWorkerBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		constructs["Stream"](800, func(int) { time.Sleep(time.Millisecond) }, onPool(t, 8))
		require.LessOrEqual(t, time.Since(start), 110*time.Millisecond)
	})
}

func TestStreamYieldsPromptlyFromASlowSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const burst = 3000
		var sent time.Time
		source := func(yield func(int) bool) {
			for i := 0; ; i++ {
				if i >= burst {
					time.Sleep(time.Second)
				}
				if sent = time.Now(); !yield(i) {
					return
				}
			}
		}
		start := time.Now()
		for i, err := range forkjoin.Stream(t.Context(), source, identity, onPool(t, 2)) {
			require.NoError(t, err)
			if i == burst+20 {
				require.Equal(t, 21*time.Second, sent.Sub(start))
				break
			}
		}
	})
}

func TestStreamYieldsAnErrorInItsPlaceAndEnds(t *testing.T) {
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		var read, good int
		var errs []error
		for _, err := range forkjoin.Stream(t.Context(), counting(&read), func(_ context.Context, i int) (int, error) {
			if i >= 3000 {
				return i, errBoom
			}
			return i, nil
		}, on) {
			if err != nil {
				errs = append(errs, err)
			} else {
				good++
			}
		}
		require.Equal(t, 3000, good)
		require.Equal(t, []error{errBoom}, errs)
	})
}

func TestLeavingAStreamCancelsAndWaitsForItsCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var read int
		var running atomic.Int64
		stream := forkjoin.Stream(t.Context(), counting(&read), func(ctx context.Context, i int) (int, error) {
			running.Add(1)
			defer running.Add(-1)
			select {
			case <-ctx.Done():
				time.Sleep(time.Second)
			case <-time.After(time.Duration(1+i) * time.Hour):
			}
			return i, nil
		}, onPool(t, 4), forkjoin.Window(3))

		for _, err := range stream {
			require.NoError(t, err)
			break
		}
		require.Zero(t, running.Load())
		require.PanicsWithValue(t, "consumer", func() {
			for _, err := range stream {
				require.NoError(t, err)
				panic("consumer")
			}
		})
		require.Zero(t, running.Load())
	})
}

// withNoHelperFree runs test on a pool whose one helper is held by another job, so
// that the goroutine which ranges over a stream maps its items.
func withNoHelperFree(t *testing.T, test func(t *testing.T, on forkjoin.Option)) {
	synctest.Test(t, func(t *testing.T) {
		on, done := onPool(t, 2), make(chan struct{})
		defer close(done)
		go forkjoin.For(2, func(_, _ int) { <-done }, forkjoin.Grain(1), on)
		synctest.Wait()
		test(t, on)
	})
}

func TestAConsumerThatMapsYieldsEachResultBeforeItsNextItem(t *testing.T) {
	withNoHelperFree(t, func(t *testing.T, on forkjoin.Option) {
		for _, n := range []int{1, 10, 5000} {
			yielded := 0
			for i, err := range forkjoin.Stream(t.Context(), counting(new(int)), func(_ context.Context, i int) (int, error) {
				if i != yielded {
					return 0, fmt.Errorf("item %d began after %d results", i, yielded)
				}
				return i, nil
			}, on) {
				require.NoError(t, err)
				require.Equal(t, yielded, i)
				if yielded++; yielded == n {
					break
				}
			}
		}
	})
}

func TestAConsumerThatMapsWrapsThePanicsOfFAndNotOfItsLoop(t *testing.T) {
	withNoHelperFree(t, func(t *testing.T, on forkjoin.Option) {
		loop := func(inF, inLoop int) func() {
			return func() {
				for i, err := range forkjoin.Stream(t.Context(), upTo(1000), func(_ context.Context, i int) (int, error) {
					if i == inF {
						panic("f")
					}
					return i, nil
				}, on) {
					if require.NoError(t, err); i == inLoop {
						panic("loop")
					}
				}
			}
		}
		for _, at := range []int{0, 12, 500} {
			require.PanicsWithValue(t, "loop", loop(-1, at))
			require.Equal(t, "f", panicOf(t, loop(at, -1)).Value)
		}
	})
}

func TestACancelledStreamEndsWithTheError(t *testing.T) {
	lastOf := func(stream func(func(int, error) bool), each func()) (last error) {
		for _, last = range stream {
			each()
		}
		return last
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	require.ErrorIs(t, lastOf(forkjoin.Stream(ctx, counting(new(int)), identity), cancel), context.Canceled)
	require.ErrorIs(t, lastOf(forkjoin.Stream(ctx, upTo(0), identity), cancel), context.Canceled)

	require.Equal(t, errBoom, forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error {
		stream := forkjoin.Stream(t.Context(), counting(new(int)), identity, forkjoin.In(w))
		require.Equal(t, errBoom, lastOf(stream, func() { w.Fail(errBoom) }))
		return nil
	}))
}

func TestFoldStreamFoldsEveryItemOrReturnsTheError(t *testing.T) {
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		var made atomic.Int64
		sum := func(ctx context.Context, n int, failure error) (int, error) {
			return forkjoin.FoldStream(ctx, readsUpTo(n, failure), func() int { made.Add(1); return 0 }, plus, plus, on)
		}
		total, err := sum(t.Context(), 10_000, nil)
		require.NoError(t, err)
		require.Equal(t, 49_995_000, total)
		require.LessOrEqual(t, made.Load(), int64(8))

		total, err = sum(t.Context(), 100, errBoom)
		require.Equal(t, errBoom, err)
		require.Zero(t, total)

		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		total, err = sum(ctx, math.MaxInt, nil)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Zero(t, total)
	})
}

func TestAStreamsErrorCancelsALaterItemThatItsConsumerIsMapping(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		firstStarted, secondStarted := make(chan struct{}), make(chan struct{})
		items := func(yield func(int) bool) {
			if yield(0) {
				<-firstStarted // on the helper, so the consumer takes item 1
				yield(1)
			}
		}
		for _, err := range forkjoin.Stream(t.Context(), items, func(ctx context.Context, i int) (int, error) {
			if i == 0 {
				close(firstStarted)
				<-secondStarted
				return 0, errBoom
			}
			close(secondStarted)
			if !within(ctx.Done()) {
				t.Error("item 0 failed, yet item 1 was never cancelled")
			}
			return 0, ctx.Err()
		}, onPool(t, 2)) {
			require.Equal(t, errBoom, err)
		}
	})
}

func TestAStreamInAJobIsCancelledWithTheJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		err := forkjoin.Run(ctx, func(w *forkjoin.Worker) error {
			for _, err := range forkjoin.Stream(t.Context(), upTo(1), func(ctx context.Context, _ int) (int, error) {
				cancel()
				if !within(ctx.Done()) {
					t.Error("the job ended, yet f was never cancelled")
				}
				return 0, ctx.Err()
			}, forkjoin.In(w)) {
				return err
			}
			return nil
		}, onPool(t, 1))
		require.ErrorIs(t, err, context.Canceled)
	})
}

func TestASourceMayYieldFromOtherGoroutines(t *testing.T) {
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		source := func(yield func(int) bool) {
			more := make(chan bool)
			for i := range 1000 {
				go func() { more <- yield(i) }()
				if !<-more {
					return
				}
			}
		}
		sum := 0
		for i, err := range forkjoin.Stream(t.Context(), source, identity, on) {
			require.NoError(t, err)
			sum += i
		}
		require.Equal(t, 499_500, sum)
	})
}

func TestAStreamObeysItsLimitAlsoInsideAJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timeOf := func(opts ...forkjoin.Option) time.Duration {
			start := time.Now()
			constructs["Stream"](60, func(int) { time.Sleep(time.Second) }, append(opts, forkjoin.Limit(3))...)
			return time.Since(start).Round(time.Second)
		}
		require.Equal(t, 20*time.Second, timeOf(onPool(t, 8)))
		mustRun(t, func(w *forkjoin.Worker) { require.Equal(t, 20*time.Second, timeOf(forkjoin.In(w))) }, onPool(t, 8))
	})
}

func TestPredictSeesAStreamAsParallel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, err := sizing.Predict(t.Context(), func(w *forkjoin.Worker) error {
			constructs["Stream"](500, func(int) { time.Sleep(time.Second) }, forkjoin.In(w))
			return nil
		})
		require.NoError(t, err)
		require.Equal(t, [2]time.Duration{500 * time.Second, time.Second}, [2]time.Duration{p.Work, p.Span})
	})
}
