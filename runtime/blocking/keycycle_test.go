package blocking_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/future"
)

// waysToWait each wait for a task of p with the key "k".
var waysToWait = map[string]func(ctx context.Context, p *blocking.Pool) error{
	"Call": func(ctx context.Context, p *blocking.Pool) error {
		_, err := blocking.Call(ctx, p, one, blocking.Key("k"))
		return err
	},
	"Acquire": func(ctx context.Context, p *blocking.Pool) error {
		release, err := p.Acquire(ctx, blocking.Key("k"))
		if err == nil {
			release()
		}
		return err
	},
	"ForEach": func(ctx context.Context, p *blocking.Pool) error {
		return blocking.ForEach(ctx, p, make([]int, 3), func(context.Context, int, int) error { return nil }, blocking.Key("k"))
	},
	"Stream": func(ctx context.Context, p *blocking.Pool) (err error) {
		item := func(context.Context, int) (int, error) { return 0, nil }
		for _, err = range blocking.Stream(ctx, p, slices.Values(make([]int, 3)), item, blocking.Key("k")) {
		}
		return err
	},
}

// Every holder of each pool's key waits for the key of the next pool, directly or through a task with no key.
func TestACycleOfKeysAcrossPoolsFailsAtOnceAndNamesThePools(t *testing.T) {
	for name, wait := range waysToWait {
		for _, c := range []struct {
			pools, perKey, queue int
			apart                time.Duration
			indirect             bool
		}{{2, 1, 4, 1, false}, {2, 1, 0, 0, false}, {3, 1, 4, 0, true}, {2, 3, 4, 1, true}, {4, 2, 0, 1, false}} {
			t.Run(fmt.Sprint(name, c), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					var pools []*fixture
					for i := range c.pools {
						pools = append(pools, newFixture(t, c.perKey+1, c.queue, blocking.PerKey(c.perKey), blocking.Name(fmt.Sprint("pool", i))))
					}
					var errs pooltest.Reports
					for i := range c.pools * c.perKey {
						next := pools[(i+1)%c.pools].Pool
						pools[i%c.pools].mustGo(func(ctx context.Context) {
							time.Sleep(time.Second + c.apart*time.Duration(i))
							task := func(ctx context.Context) (int, error) { return 0, wait(ctx, next) }
							var err error
							if c.indirect {
								_, err = blocking.Call(ctx, next, task)
							} else {
								_, err = task(ctx)
							}
							if err != nil {
								errs.Add(err)
							}
						}, blocking.Key("k"))
					}
					time.Sleep(time.Second + time.Microsecond)
					require.NotEmpty(t, errs.All())
					require.True(t, len(errs.All()) == 1 || c.apart == 0, "only waits that begin at one instant may both fail")
					for _, err := range errs.All() {
						require.ErrorIs(t, err, blocking.ErrKeyWait)
						for _, p := range pools {
							require.ErrorContains(t, err, p.Name())
						}
					}
				})
			})
		}
	}
}

// The wait that closes the cycle is for a running task. The one that fails is the one for the key.
func TestAWaitForAKeyFailsWhenALaterWaitClosesItsCycle(t *testing.T) {
	for name, wait := range waysToWait {
		inBubble(t, 2, 2, func(t *testing.T, p *fixture) {
			other := newFixture(t, 2, 2)
			require.NoError(t, errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) {
				var failure error
				unrelated := other.submit(t.Context(), func(ctx context.Context) (int, error) { failure = wait(ctx, p.Pool); return 0, nil })
				time.Sleep(time.Second)
				defer func() { require.ErrorIs(t, failure, blocking.ErrKeyWait, name) }()
				return unrelated.Get(ctx)
			}, blocking.Key("k"))))
		})
	}
}

func TestKeysThatWaitForEachOtherFinishIfOneHolderCan(t *testing.T) {
	inBubble(t, 8, 8, func(t *testing.T, p *fixture) {
		call := func(after time.Duration, task func(context.Context) (int, error), opts ...blocking.TaskOption) func(context.Context) (int, error) {
			return func(ctx context.Context) (int, error) {
				time.Sleep(after)
				return blocking.Call(ctx, p.Pool, task, opts...)
			}
		}
		a, b := blocking.Key("a"), blocking.Key("b")
		slow := func(context.Context) (int, error) { time.Sleep(time.Hour); return 0, nil }
		p.submit(t.Context(), call(0, slow), a)
		for i, keys := range [][2]blocking.TaskOption{{a, b}, {b, a}, {b, a}} {
			result := p.submit(t.Context(), call(time.Duration(1+i), one, keys[1]), keys[0])
			defer func() { require.NoError(t, errorOf(result)) }()
		}
	}, blocking.PerKey(2))
}

// waysToChoose each wait for the first of some futures to succeed.
var waysToChoose = map[string]func(context.Context, ...*future.Future[int]) (int, error){
	"Any": func(ctx context.Context, futures ...*future.Future[int]) (int, error) {
		return future.Timeout(future.Any(futures...), time.Hour).Get(ctx)
	},
	"AsCompleted": func(ctx context.Context, futures ...*future.Future[int]) (_ int, last error) {
		for c, err := range future.AsCompleted(ctx, futures...) {
			if last = err; err == nil {
				return c.Value, nil
			}
		}
		return 0, last
	},
}

func TestAWaitForOneOfSeveralFailsOnlyOnceAllThatAreLeftNeedItsKey(t *testing.T) {
	k := blocking.Key("k")
	after := func(err error) func(context.Context) (int, error) {
		return func(context.Context) (int, error) { time.Sleep(time.Second); return 1, err }
	}
	for name, choose := range waysToChoose {
		for _, indirect := range []bool{false, true} {
			for _, c := range []struct {
				other func(context.Context) (int, error) // nil needs the key too
				want  error
				takes time.Duration
			}{{after(nil), nil, time.Second}, {after(errBoom), blocking.ErrKeyWait, time.Second}, {nil, blocking.ErrKeyWait, 0}} {
				inBubble(t, 4, 4, func(t *testing.T, p *fixture) {
					needsKey := func() *future.Future[int] {
						if !indirect {
							return p.submit(t.Context(), one, k)
						}
						return p.submit(t.Context(), func(ctx context.Context) (int, error) { return blocking.Call(ctx, p.Pool, one, k) })
					}
					start := time.Now()
					err := errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) {
						if c.other == nil {
							return choose(ctx, needsKey(), needsKey())
						}
						return choose(ctx, needsKey(), p.submit(ctx, c.other))
					}, k))
					require.ErrorIs(t, err, c.want, name)
					require.Equal(t, c.takes, time.Since(start), name)
				})
			}
		}
	}
}

func TestAWaitForAnyFailsOnceItsLastChoiceComesToDependOnAStuckOne(t *testing.T) {
	k := blocking.Key("k")
	inBubble(t, 4, 4, func(t *testing.T, p *fixture) {
		on := future.On(p.Pool)
		require.ErrorIs(t, errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) {
			stuck := future.Any(p.submit(ctx, one, k))
			slow := p.submit(ctx, func(context.Context) (int, error) { time.Sleep(time.Second); return 1, nil })
			same := future.Compose(ctx, slow, func(context.Context, int) (*future.Future[int], error) { return stuck, nil }, on)
			return future.Any(stuck, same).Get(ctx)
		}, k)), blocking.ErrKeyWait)
	})
}

// A search for a deadlock allocates, so the bytes tell whether each future starts one.
func TestAWaitForAnyOfManyThatFailTakesLinearWork(t *testing.T) {
	const n = 1000
	for waitersKey, want := range map[string]error{"another": errBoom, "k": blocking.ErrKeyWait} {
		inBubble(t, 2, n, func(t *testing.T, p *fixture) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			require.ErrorIs(t, errorOf(p.submit(t.Context(), func(ctx context.Context) (int, error) {
				futures := make([]*future.Future[int], n)
				for i := range futures {
					futures[i] = p.submit(ctx, func(context.Context) (int, error) { time.Sleep(time.Second); return 0, errBoom }, blocking.Key("k"))
				}
				return future.Any(futures...).Get(ctx)
			}, blocking.Key(waitersKey))), want)
			runtime.ReadMemStats(&after)
			require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(n*10_000))
		})
	}
}
