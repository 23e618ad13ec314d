package blocking_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/future"
)

// startOrder submits tasks to a busy pool of one place, and returns the order in
// which they start. A task such as "a2" has the key "a" and the priority 2; a dot
// is no key. They are submitted once into the queue, and once into the line.
func startOrder(t *testing.T, tasks string) string {
	var orders []string
	for _, queue := range []int{100, 0} {
		inBubble(t, 1, queue, func(t *testing.T, p *fixture) {
			p.fill(1)
			var order []string
			for name := range strings.FieldsSeq(tasks) {
				var priority int
				_, _ = fmt.Sscanf(name[1:], "%d", &priority)
				opts := []blocking.TaskOption{blocking.Priority(priority)}
				if name[0] != '.' {
					opts = append(opts, blocking.Key(name[:1]))
				}
				go func() {
					assert.NoError(t, p.Go(t.Context(), func(context.Context) { order = append(order, name) }, opts...))
				}()
				synctest.Wait()
			}
			p.open()
			synctest.Wait()
			orders = append(orders, strings.Join(order, " "))
		})
	}
	require.Equal(t, orders[0], orders[1])
	return orders[0]
}

func TestHigherPrioritiesStartFirstAndEqualOnesInOrder(t *testing.T) {
	require.Equal(t, ".9 .1x .1y .0x .0y .-3", startOrder(t, ".0x .-3 .1x .9 .0y .1y"))
	many := slices.Repeat([]string{".1", ".5"}, 40)
	require.Equal(t, strings.TrimSpace(strings.Repeat(".5 ", 40)+strings.Repeat(".1 ", 40)), startOrder(t, strings.Join(many, " ")))
}

func TestKeysTakeTurnsAndOrderWithinAKeyBeatsPriority(t *testing.T) {
	require.Equal(t, "a0x b0x .0x a0y b0y .0y a0z", startOrder(t, "a0x a0y a0z b0x b0y .0x .0y"))
	require.Equal(t, "b5 a0 a9 .0", startOrder(t, "a0 a9 .0 b5"))
}

func TestLowPrioritiesDoNotStarve(t *testing.T) {
	inBubble(t, 1, 100, func(t *testing.T, p *fixture) {
		var urgent atomic.Int64
		var flood func(context.Context)
		flood = func(ctx context.Context) {
			if time.Sleep(time.Second); urgent.Add(1) < 1000 {
				assert.NoError(t, p.Go(ctx, flood, blocking.Priority(math.MaxInt)))
			}
		}
		for range 5 {
			p.mustGo(flood, blocking.Priority(math.MaxInt))
		}
		require.NoError(t, errorOf(future.Timeout(p.submit(t.Context(), one, blocking.Priority(math.MinInt)), time.Minute)))
		require.NoError(t, errorOf(future.Timeout(p.submit(t.Context(), one), time.Minute)))
		require.Greater(t, urgent.Load(), int64(20))
	})
}

func TestAKeyRunsPerKeyAtOnceInOrderAndAFailureSkipsNone(t *testing.T) {
	for _, perKey := range []int{1, 3} {
		inBubble(t, 8, 100, func(t *testing.T, p *fixture) {
			var running [2]pooltest.Gauge
			start, starts := time.Now(), make([]int, 24)
			for i := range starts {
				p.mustGo(func(context.Context) {
					starts[i] = int(time.Since(start).Seconds())
					running[i%2].Sleep(time.Second)
					panic(errBoom)
				}, blocking.Key([]string{"", "b"}[i%2]))
			}
			require.Equal(t, 24-2*perKey, p.Stats().Queued)
			require.NoError(t, p.Drain(t.Context()))
			for i, at := range starts {
				require.Equal(t, i/2/perKey, at)
			}
			require.Equal(t, []int{perKey, perKey}, []int{running[0].Peak(), running[1].Peak()})
		}, blocking.PerKey(perKey))
	}
}

func TestKeyedTasksCountAgainstTheQueueButNotAgainstFreePlaces(t *testing.T) {
	inBubble(t, 2, 2, func(t *testing.T, p *fixture) {
		for range 3 {
			p.mustGo(p.waitAtGate, blocking.Key("busy"))
		}
		require.ErrorIs(t, p.TryGo(t.Context(), nothing, blocking.Key("busy")), blocking.ErrFull)
		require.NoError(t, errorOf(p.submit(t.Context(), one, blocking.Key("other"))))
	})
}

func TestCallerRunsNoTaskOutOfItsKeysOrder(t *testing.T) {
	inBubble(t, 1, 0, func(t *testing.T, p *fixture) {
		p.fill(1)
		var running pooltest.Gauge
		for range 3 {
			go p.mustGo(func(context.Context) { running.Sleep(time.Second) }, blocking.Key("a"))
		}
		time.Sleep(time.Millisecond)
		p.open()
		time.Sleep(time.Minute)
		require.Equal(t, 1, running.Peak())
		require.EqualValues(t, 4, p.Stats().Completed)
	}, blocking.FullPolicy(blocking.CallerRuns))
}

func TestDropOldestAndHandingBackGoByArrival(t *testing.T) {
	inBubble(t, 1, 4, func(t *testing.T, p *fixture) {
		p.fill(1)
		for i, opt := range []blocking.TaskOption{blocking.Key("a"), blocking.Priority(0), blocking.Priority(3), blocking.Key("a"), blocking.Priority(0), blocking.Key("b")} {
			p.mustGo(nothing, opt, blocking.Label(fmt.Sprint(i)))
		}
		var labels string
		for _, err := range p.reports.All() {
			labels += err.(*blocking.TaskError).Label //nolint:errorlint // the handler's type
		}
		for _, task := range p.ShutdownNow() {
			labels += task.Label
		}
		require.Equal(t, "012345", labels)
	}, blocking.FullPolicy(blocking.DropOldest))
}

func TestAnIdleKeyOrPriorityKeepsNoMemory(t *testing.T) {
	p := newFixture(t, 1, 50_001)
	before := pooltest.LiveHeap()
	p.fill(1)
	for i := range 50_000 {
		p.mustGo(nothing, blocking.Key(fmt.Sprint(i)), blocking.Priority(i))
	}
	p.mustGo(func(context.Context) { <-t.Context().Done() }, blocking.Key("never idle"))
	p.open()
	pooltest.RequireHeapFallsTo(t, before+1<<19)
}

func TestWaitingForOnesOwnKeyFailsAtOnce(t *testing.T) {
	key := blocking.Key("account")
	for name, wait := range map[string]func(context.Context, *fixture) error{
		"Call": func(ctx context.Context, p *fixture) error {
			_, err := blocking.Call(ctx, p.Pool, one, key)
			return err
		},
		"Get": func(ctx context.Context, p *fixture) error {
			f, err := blocking.Submit(ctx, p.Pool, one, key)
			if err == nil { // waiting for room is a wait too
				_, err = future.All(f).Get(ctx)
			}
			return err
		},
		"Acquire": func(ctx context.Context, p *fixture) error {
			release, err := p.Acquire(ctx, key)
			if err == nil { // the task that held the key got the error, and has ended
				release()
			}
			return err
		},
		"ForEach": func(ctx context.Context, p *fixture) error {
			return blocking.ForEach(ctx, p.Pool, make([]int, 3), func(context.Context, int, int) error { return nil }, key)
		},
	} {
		for _, queue := range []int{0, 10} {
			inBubble(t, 2, queue, func(t *testing.T, p *fixture) {
				direct := func(ctx context.Context) (int, error) { return 0, wait(ctx, p) }
				through := func(other *fixture) func(context.Context) (int, error) {
					return func(ctx context.Context) (int, error) { return blocking.Call(ctx, other.Pool, direct) }
				}
				late := func(ctx context.Context) (int, error) {
					between := p.submit(ctx, direct)
					time.Sleep(time.Second)
					return between.Get(ctx)
				}
				for _, task := range []func(context.Context) (int, error){direct, through(p), through(newFixture(t, 1, 0)), late} {
					require.ErrorIs(t, errorOf(p.submit(t.Context(), task, key)), blocking.ErrKeyWait, name)
				}
			})
		}
	}
}

func TestATaskMayStartOrWaitForItsOwnKeyWhereThatCanFinish(t *testing.T) {
	inBubble(t, 1, 0, func(t *testing.T, p *fixture) {
		key := blocking.Key("a")
		var order []int
		require.NoError(t, errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) {
			for i := range 200 {
				assert.NoError(t, p.Go(ctx, func(context.Context) { order = append(order, i) }, key))
			}
			return blocking.Call(ctx, p.Pool, one, key)
		}, key)))
		require.Len(t, order, 200)
		require.True(t, slices.IsSorted(order))
	}, blocking.PerKey(2))
	inBubble(t, 1, 0, func(t *testing.T, p *fixture) {
		p.mustGo(func(ctx context.Context) {
			for range 200 {
				assert.NoError(t, p.Go(ctx, nothing, blocking.Key("a")))
			}
		}, blocking.Key("a"))
		require.NoError(t, p.Drain(t.Context()))
		require.EqualValues(t, 201, p.Stats().Completed)
	})
}

func TestTwoKeysThatWaitForEachOtherFailInsteadOfHanging(t *testing.T) {
	inBubble(t, 4, 4, func(t *testing.T, p *fixture) {
		transfer := func(from, to string, after time.Duration) *future.Future[int] {
			return p.submit(t.Context(), func(ctx context.Context) (int, error) {
				time.Sleep(after)
				return blocking.Call(ctx, p.Pool, one, blocking.Key(to))
			}, blocking.Key(from))
		}
		first, second := transfer("a", "b", time.Second), transfer("b", "a", time.Minute)
		require.NoError(t, errorOf(first))
		require.ErrorIs(t, errorOf(second), blocking.ErrKeyWait)
	})
}

func TestABatchTakesItsTurnLikeAKey(t *testing.T) {
	for _, policy := range []blocking.Policy{blocking.Wait, blocking.Reject, blocking.DropOldest} {
		inBubble(t, 4, 8, func(t *testing.T, p *fixture) {
			start, took := time.Now(), make(chan time.Duration)
			for range 2 {
				go func() {
					assert.NoError(t, blocking.ForEach(t.Context(), p.Pool, make([]int, 200), func(context.Context, int, int) error {
						time.Sleep(time.Second)
						return nil
					}))
					took <- time.Since(start)
				}()
			}
			time.Sleep(1500 * time.Millisecond)
			require.NoError(t, errorOf(p.submit(t.Context(), one)))
			require.Equal(t, 2*time.Second, time.Since(start))
			require.InDelta(t, 100, (<-took).Seconds(), 2)
			require.Equal(t, 100*time.Second, <-took)
		}, blocking.FullPolicy(policy))
	}
}

func TestAClosedPoolRunsAsMuchOfABatchAsItsQueueHolds(t *testing.T) {
	for items, want := range map[int]error{6: nil, 60: blocking.ErrClosed} {
		inBubble(t, 1, 5, func(t *testing.T, p *fixture) {
			err := blocking.ForEach(t.Context(), p.Pool, make([]int, items), func(context.Context, int, int) error { p.Close(); return nil })
			require.ErrorIs(t, err, want)
			require.NotErrorIs(t, err, blocking.ErrNotStarted)
		})
	}
}

func TestSiblingsInABatchSeeTheFailureAsTheCause(t *testing.T) {
	for _, fail := range []func() error{func() error { return errBoom }, func() error { panic(errBoom) }} {
		inBubble(t, 2, 0, func(t *testing.T, p *fixture) {
			var cause error
			require.ErrorIs(t, blocking.ForEach(t.Context(), p.Pool, make([]int, 2), func(ctx context.Context, i, _ int) error {
				if i == 0 {
					_, cause = untilCancelled(ctx)
					return ctx.Err()
				}
				time.Sleep(time.Second)
				return fail()
			}), errBoom)
			require.ErrorIs(t, cause, errBoom)
		})
	}
}
