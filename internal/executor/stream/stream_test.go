package stream_test

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const ms = time.Millisecond

func TestResultsAreWholeAndInOrder(t *testing.T) {
	onBothPools(t, func(t *testing.T, p pool) {
		for _, s := range []settings{{workers: 1}, {workers: 2}, {workers: 8}, {workers: 3, window: 1}, {workers: 3, window: math.MaxInt}} {
			for _, n := range []int{0, 1, 7, 3000} {
				require.Equal(t, numbers(n), values(t, p.seq(t, s, upTo(n), identity)))
				require.Equal(t, numbers(n), values(t, p.channel(t, s, filled(n), identity)))
				s.unordered = true
				require.Equal(t, numbers(n), sorted(values(t, p.seq(t, s, upTo(n), identity))))
				s.unordered = false
			}
		}
	})
}

func TestEveryWorkerIsKeptBusyAndNoMore(t *testing.T) {
	inBubbles(t, func(t *testing.T, p pool) {
		start := time.Now()
		values(t, p.seq(t, settings{workers: 32}, upTo(3200), sleeping(func(int) time.Duration { return 10 * ms })))
		require.InDelta(t, 1005*ms, time.Since(start), float64(5*ms))
	})
}

func TestItemsThatTurnSlowAreSharedOutAndNarrowTheWindow(t *testing.T) {
	inBubbles(t, func(t *testing.T, p pool) {
		const quick, workers = 30_011, 16
		slowFrom := sleeping(func(i int) time.Duration { return 5 * ms * time.Duration(min(1, i/quick)) })
		start := time.Now()
		values(t, p.seq(t, settings{workers: workers}, upTo(quick+10*workers), slowFrom))
		require.Less(t, time.Since(start), 60*ms)

		read := 0
		for i, err := range p.seq(t, settings{workers: workers}, counting(&read), slowFrom) {
			require.NoError(t, err)
			if i == quick+1100*workers {
				require.LessOrEqual(t, read-i, 4*workers)
				break
			}
		}
	})
}

func TestOneStuckItemHoldsUpNoOtherWhenUnordered(t *testing.T) {
	inBubbles(t, func(t *testing.T, p pool) {
		for _, stuck := range []int{0, 3, 5001, 9990} {
			f := sleeping(func(i int) time.Duration {
				if i == stuck {
					return time.Hour
				}
				return 0
			})
			got := values(t, p.seq(t, settings{workers: 2, unordered: true}, upTo(10_000), f))
			require.Equal(t, stuck, got[len(got)-1])
			require.Equal(t, numbers(10_000), sorted(got))
		}
	})
}

func TestResultsBeforeAStuckItemAreYielded(t *testing.T) {
	inBubbles(t, func(t *testing.T, p pool) {
		for _, stuck := range []int{1, 9, 5001} {
			for i, err := range p.seq(t, settings{workers: 4}, counting(new(int)), stuckFrom(stuck)) {
				if require.NoError(t, err); i == stuck-1 {
					break
				}
			}
		}
	})
}

func TestWindowIsHowFarTheSourceIsReadAhead(t *testing.T) {
	inBubbles(t, func(t *testing.T, p pool) {
		firstIsSlow := sleeping(func(i int) time.Duration { return time.Second * time.Duration(1-min(i, 1)) })
		for _, window := range []int{1, 5, 500, 20_000} {
			read := 0
			for i, err := range p.seq(t, settings{workers: 4, window: window}, counting(&read), firstIsSlow) {
				require.NoError(t, err)
				if i == 0 {
					require.Equal(t, window, read)
				} else if read-i > window {
					t.Fatalf("read %d items by result %d, with a window of %d", read, i, window)
				} else if i > 2*window {
					break
				}
			}
		}
	})
}

func TestASlowLoopBodyNarrowsTheWindow(t *testing.T) {
	inBubbles(t, func(t *testing.T, p pool) {
		read := 0
		for i, err := range p.seq(t, settings{workers: 2}, counting(&read), identity) {
			require.NoError(t, err)
			if time.Sleep(ms); i == 3000 {
				require.LessOrEqual(t, read-i, 8)
				break
			}
		}
	})
}

func TestASlowSourceIsNotReadAgainBeforeAQuickResultIsYielded(t *testing.T) {
	inBubbles(t, func(t *testing.T, p pool) {
		const burst = 3001
		read := 0
		source := func(yield func(int) bool) {
			for i := range counting(&read) {
				if i >= burst {
					time.Sleep(time.Second)
				}
				if !yield(i) {
					return
				}
			}
		}
		for i, err := range p.seq(t, settings{workers: 2}, source, identity) {
			require.NoError(t, err)
			if i >= burst {
				require.Equal(t, i+1, read)
			}
			if i == burst+5 {
				break
			}
		}
	})
}

func TestASlowItemDoesNotStopASlowSourceBeingRead(t *testing.T) {
	inBubbles(t, func(t *testing.T, p pool) {
		source := func(yield func(int) bool) {
			for i := 0; i < 1000 && yield(i); i++ {
				time.Sleep(ms)
			}
		}
		f := sleeping(func(i int) time.Duration { return 100 * ms * time.Duration(i%100/99) })
		start := time.Now()
		values(t, p.seq(t, settings{workers: 4, unordered: true}, source, f))
		require.Less(t, time.Since(start), 1110*ms)
	})
}

func TestAQuietChannelHoldsUpNoResultErrorOrCancellation(t *testing.T) {
	inBubbles(t, func(t *testing.T, p pool) {
		for _, workers := range []int{1, 4} {
			ch, got := make(chan int, 1), 0
			ch <- 0
			for i, err := range p.channel(t, settings{workers: workers}, ch, failingAt(2000)) {
				if got++; err == nil {
					ch <- i + 1
				}
			}
			require.Equal(t, 2001, got)

			ctx, cancel := context.WithCancelCause(t.Context())
			time.AfterFunc(time.Hour, func() { cancel(errBoom) })
			_, errs := drain(p.channel(t, settings{ctx: ctx, workers: workers}, ch, identity))
			require.Len(t, errs, 1)
			require.ErrorIs(t, errs[0], context.Canceled)
			require.ErrorIs(t, errs[0], errBoom)
		}
	})
}

func TestAnErrorComesInItsPlaceAndCancelsLaterCalls(t *testing.T) {
	inBubbles(t, func(t *testing.T, p pool) {
		for _, bad := range []int{0, 2, 4001} {
			f := func(ctx context.Context, i int) (int, error) {
				switch i {
				case bad - 1:
					time.Sleep(time.Second)
					return i, ctx.Err()
				case bad:
					return 0, errBoom
				}
				return stuckFrom(bad)(ctx, i)
			}
			got, errs := drain(p.seq(t, settings{workers: 4}, counting(new(int)), f))
			require.Equal(t, numbers(bad), got)
			require.Equal(t, []error{errBoom}, errs)
		}
	})
}

func TestAnErrorEndsAnUnorderedStreamAtOnce(t *testing.T) {
	inBubbles(t, func(t *testing.T, p pool) {
		got, errs := drain(p.seq(t, settings{workers: 4, unordered: true}, counting(new(int)), func(ctx context.Context, i int) (int, error) {
			if i == 3 {
				return 0, errBoom
			}
			return stuckFrom(0)(ctx, i)
		}))
		require.Empty(t, got)
		require.Equal(t, []error{errBoom}, errs)
	})
}

func TestARealErrorWinsOverTheCancellationThatItCaused(t *testing.T) {
	inBubbles(t, func(t *testing.T, p pool) {
		ctx, cancel := context.WithCancel(t.Context())
		_, errs := drain(p.seq(t, settings{ctx: ctx, workers: 2}, upTo(1), func(context.Context, int) (int, error) {
			cancel()
			time.Sleep(ms)
			return 0, errBoom
		}))
		require.Equal(t, []error{errBoom}, errs)
	})
}

func TestAStreamThatKeepsGoingYieldsEveryErrorInItsPlace(t *testing.T) {
	onBothPools(t, func(t *testing.T, p pool) {
		next := 0
		for i, err := range p.seq(t, settings{workers: 3, keepGoing: true}, upTo(5000), func(_ context.Context, i int) (int, error) {
			if i%7 < 2 {
				return i, errBoom
			}
			return i, nil
		}) {
			if errors.Is(err, errBoom) != (next%7 < 2) || err == nil && i != next {
				t.Fatalf("item %d gave %d, %v", next, i, err)
			}
			next++
		}
		require.Equal(t, 5000, next)
	})
}

func TestAChainIsOrderedAndBounded(t *testing.T) {
	inChains(t, func(t *testing.T, first, second pool) {
		read, next := 0, 0
		s := settings{workers: 4, window: 10}
		fetched := first.seq(t, s, counting(&read), sleeping(func(i int) time.Duration { return time.Duration(i%3) * ms }))
		for i, err := range first.pairs(t, s, second.pairs(t, s, fetched, identity), identity) {
			require.NoError(t, err)
			require.Equal(t, next, i)
			require.LessOrEqual(t, read-i, 30)
			if next++; next == 500 {
				break
			}
		}
	})
}

func TestAChainYieldsWhileItsFirstStageWaits(t *testing.T) {
	inChains(t, func(t *testing.T, first, second pool) {
		for _, s := range []settings{{workers: 1}, {workers: 3}} {
			ch := make(chan int, 1)
			ch <- 0
			slow := sleeping(func(int) time.Duration { return time.Second })
			for i, err := range first.pairs(t, s, second.pairs(t, s, first.channel(t, s, ch, identity), slow), slow) {
				if require.NoError(t, err); i == 20 {
					break
				}
				ch <- i + 1
			}
		}
	})
}

func TestAnErrorOrBreakAnywhereStopsAWholeChain(t *testing.T) {
	inChains(t, func(t *testing.T, first, second pool) {
		const last = 5
		s := settings{workers: 3}
		var running atomic.Int64
		chain := func(fs ...mapper) iter.Seq2[int, error] {
			head := first.seq(t, s, counting(new(int)), func(ctx context.Context, i int) (int, error) {
				running.Add(1)
				defer running.Add(-1)
				if _, err := stuckFrom(last+1)(ctx, i); err != nil {
					time.Sleep(time.Second)
					return 0, err
				}
				return fs[0](ctx, i)
			})
			return first.pairs(t, s, second.pairs(t, s, head, fs[1]), fs[2])
		}
		for stage := range 3 {
			fs := slices.Repeat([]mapper{sleeping(func(int) time.Duration { return ms })}, 3)
			fs[stage] = failingAt(last)
			got, errs := drain(chain(fs...))
			require.Equal(t, numbers(last), got)
			require.Equal(t, []error{errBoom}, errs)
			require.Zero(t, running.Load())
		}
		for i, err := range chain(identity, identity, identity) {
			require.NoError(t, err)
			if i == last {
				break
			}
		}
		require.Zero(t, running.Load())
	})
}
