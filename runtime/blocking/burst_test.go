package blocking_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
)

// On a clock that stands still every task is part of a burst, in which most are
// accepted without the lock. A pool with an observer never does that.
func TestABurstChangesNeitherWhatIsAcceptedNorWhatStartsNext(t *testing.T) {
	for seed := range uint64(6) {
		observed := historyOf(t, seed, blocking.Observer(func(blocking.Observation) {}))
		require.Equal(t, observed, historyOf(t, seed), "seed %d", seed)
	}
}

// historyOf submits and ends tasks at random, and lists what was refused and what started after each step.
func historyOf(t *testing.T, seed uint64, opts ...blocking.Option) (history []string) {
	inBubble(t, 1+int(seed%3), 12, func(t *testing.T, p *fixture) {
		random := rand.New(rand.NewPCG(seed, 0))
		var mu sync.Mutex
		var running []int
		ends := map[int]chan struct{}{}
		defer func() {
			for _, end := range ends {
				close(end)
			}
		}()
		for step := range 2000 {
			// Stretches that fill the queue alternate with ones that empty it, and those with options with plain ones.
			if len(running) > 0 && random.IntN(10) < 3+4*(step/50%2) {
				i := random.IntN(len(running))
				id := running[i]
				running = slices.Delete(running, i, i+1)
				close(ends[id])
				delete(ends, id)
			} else {
				var options []blocking.TaskOption
				if step/200%3 != 0 {
					key, priority := blocking.Key(strconv.Itoa(random.IntN(3))), blocking.Priority(random.IntN(3)-1)
					options = [][]blocking.TaskOption{nil, {key}, {priority}, {key, priority}}[random.IntN(4)]
				}
				end := make(chan struct{})
				ends[step] = end
				err := p.TryGo(context.Background(), func(context.Context) {
					mu.Lock()
					running = append(running, step)
					mu.Unlock()
					<-end
				}, options...)
				history = append(history, fmt.Sprint(step, " submitted: ", err))
			}
			synctest.Wait()
			slices.Sort(running)
			history = append(history, fmt.Sprint(step, " running: ", running))
		}
	}, opts...)
	return history
}

// incomparable is a context for which == panics.
type incomparable struct {
	context.Context
	_ []int
}

// In a burst, tasks with one submitter's context share what they can.
func TestEachTaskOfABurstHasAContextOfItsOwn(t *testing.T) {
	for _, usesEvery := range []int{1, 7, 100, 5000} {
		inBubble(t, 1, 5000, func(t *testing.T, p *fixture) {
			kept, random := make([]context.Context, 3000), rand.New(rand.NewPCG(1, 0))
			submitters := make([]int, len(kept))
			var ctx context.Context
			for i := range kept {
				if i%500 == 0 { // so that the tasks find many others in the inbox
					p.mustGo(p.waitAtGate)
				}
				if submitters[i] = submitters[max(i-1, 0)]; i == 0 || random.IntN(150) == 0 {
					ctx, submitters[i] = incomparable{Context: context.WithValue(t.Context(), key{}, i)}, i
				}
				require.NoError(t, p.Go(ctx, func(ctx context.Context) {
					kept[i] = ctx
					switch {
					case i%usesEvery == 0: // it can lend its place
						_, err := blocking.Call(ctx, p.Pool, one, blocking.Timeout(time.Second))
						assert.NoError(t, err)
					case i%500 == 480: // the context of a task that has ended cannot
						_, err := blocking.Call(kept[i-1], p.Pool, one, blocking.Timeout(time.Second))
						assert.ErrorIs(t, err, context.DeadlineExceeded)
					case i%500 == 350:
						panic(errBoom)
					}
				}))
				if i%500 == 499 {
					p.gate <- struct{}{}
					time.Sleep(time.Minute)
				}
			}
			require.NoError(t, p.Drain(t.Context()))
			for i, ctx := range kept {
				require.Equal(t, submitters[i], ctx.Value(key{}))
				require.NoError(t, ctx.Err())
			}
			require.EqualValues(t, len(p.reports.All()), p.Stats().Failed)
		})
	}
}

func TestAShutdownInABurstCancelsTheRunningTaskAlone(t *testing.T) {
	inBubble(t, 1, 5000, func(t *testing.T, p *fixture) {
		p.fill(1)
		var ended []context.Context
		var cause error
		for i := range 1000 {
			p.mustGo(func(ctx context.Context) {
				if i < 900 {
					ended = append(ended, ctx)
					return
				}
				time.Sleep(time.Hour)
				cause = context.Cause(ctx)
			})
		}
		p.open()
		synctest.Wait()
		require.Len(t, p.ShutdownNow(), 99)
		require.NoError(t, p.Drain(t.Context()))
		require.ErrorIs(t, cause, blocking.ErrClosed)
		for _, ctx := range ended {
			require.NoError(t, ctx.Err())
		}
	})
}

func TestTheContextOfABurstTaskStaysCancelledThoughTheTaskNeverLooked(t *testing.T) {
	inBubble(t, 1, 5000, func(t *testing.T, p *fixture) {
		p.fill(1)
		var kept context.Context
		for i := range 1000 {
			p.mustGo(func(ctx context.Context) {
				if i == 900 {
					kept = ctx
					time.Sleep(time.Hour)
				}
			})
		}
		p.open()
		synctest.Wait()
		p.ShutdownNow()
		require.NoError(t, p.Drain(t.Context()))
		require.ErrorIs(t, context.Cause(kept), blocking.ErrClosed)
	})
}

// depthGauge answers a lookup with the number of calls that led to it.
type depthGauge struct{ context.Context }

func (depthGauge) Value(k any) any {
	if k == (key{}) {
		return runtime.Callers(0, make([]uintptr, 1000))
	}
	return nil
}

func TestContextsPassedOnAfterTheirBurstTasksEndFormNoChain(t *testing.T) {
	for _, pass := range []func(context.Context) context.Context{func(ctx context.Context) context.Context { return ctx }, context.WithoutCancel} {
		inBubble(t, 1, 100, func(t *testing.T, p *fixture) {
			for range 500 {
				p.mustGo(nothing)
			}
			var latest context.Context = depthGauge{context.Background()}
			for range 200 { // rounds of 64 tasks, so that the step is never the one that is timed
				synctest.Wait()
				p.mustGo(p.waitAtGate)
				require.NoError(t, p.Go(pass(latest), func(ctx context.Context) { latest = ctx }))
				for range 62 {
					p.mustGo(nothing)
				}
				p.gate <- struct{}{}
			}
			synctest.Wait()
			require.Less(t, latest.Value(key{}), 30)
		})
	}
}

func TestABurstSurvivesPanicsResizesAndAShutdown(t *testing.T) {
	for seed := range 20 {
		p := newFixture(t, 3, 500)
		var accepted, ran, failed atomic.Uint64
		var atWork pooltest.Gauge
		var others sync.WaitGroup
		contexts := make(chan context.Context, 1)
		task := func(ctx context.Context) {
			atWork.During(func() {})
			switch n := ran.Add(1); {
			case n%997 == 0:
				failed.Add(1)
				panic(errBoom)
			case n%991 == 0:
				failed.Add(1)
				runtime.Goexit()
			case n%13 == 0:
				select {
				case contexts <- ctx:
				default:
				}
			}
		}
		var submitters sync.WaitGroup
		for i := range 3 {
			submitters.Go(func() {
				for ctx := context.WithValue(t.Context(), key{}, i); p.Go(ctx, task) == nil; {
					accepted.Add(1)
				}
			})
		}
		others.Go(func() {
			for ctx := range contexts {
				assert.Equal(t, ctx.Done(), ctx.Done())
				assert.NotNil(t, ctx.Value(key{}))
			}
		})
		for step := range uint64(5) {
			for ran.Load() < 1000*(step+1) {
				runtime.Gosched()
			}
			require.NoError(t, p.Resize(1+(seed+int(step))%3, 100*int(step)))
		}
		back := uint64(len(p.ShutdownNow()))
		submitters.Wait()
		require.NoError(t, p.Drain(t.Context()))
		close(contexts)
		others.Wait()
		require.Equal(t, accepted.Load(), ran.Load()+back)
		require.Equal(t, accepted.Load(), p.Stats().Submitted)
		require.Equal(t, failed.Load(), p.Stats().Failed)
		require.LessOrEqual(t, atWork.Peak(), 3)
	}
}
