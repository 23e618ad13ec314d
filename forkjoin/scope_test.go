package forkjoin_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched/race"
)

func runScope(t *testing.T, on forkjoin.Option, body func(*forkjoin.Worker, *forkjoin.Group) error) (err error) {
	t.Helper()
	mustRun(t, func(w *forkjoin.Worker) { err = forkjoin.Scope(w, body) }, on)
	return err
}

func TestScopeWaitsForTasksFoundOnTheWay(t *testing.T) {
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		runs := make([]int, 5000)
		require.NoError(t, runScope(t, on, func(w *forkjoin.Worker, g *forkjoin.Group) error {
			var spawn func(w *forkjoin.Worker, node int)
			spawn = func(w *forkjoin.Worker, node int) {
				if node < len(runs) {
					g.Go(w, func(w *forkjoin.Worker) error {
						runs[node]++
						forkjoin.Both(w, spawn, 2*node+1, 2*node+2)
						return nil
					})
				}
			}
			spawn(w, 0)
			return nil
		}))
		requireAll(t, runs, 1)
	})
}

func TestGoNeverRunsItsTaskItself(t *testing.T) {
	ran := 0
	require.NoError(t, runScope(t, onPool(t, 1), func(w *forkjoin.Worker, g *forkjoin.Group) error {
		for range 10_000 {
			g.Go(w, func(*forkjoin.Worker) error { ran++; return nil })
		}
		require.Zero(t, ran)
		return nil
	}))
	require.Equal(t, 10_000, ran)
}

func TestInnerScopesAndOtherJobsMaySpawnInAnOuterGroup(t *testing.T) {
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		var ran atomic.Int64
		count := func(*forkjoin.Worker) error { ran.Add(1); return nil }
		require.NoError(t, runScope(t, on, func(w *forkjoin.Worker, outer *forkjoin.Group) error {
			spawnBoth := func(w *forkjoin.Worker, inner *forkjoin.Group) error {
				inner.Go(w, func(w *forkjoin.Worker) error { outer.Go(w, count); return nil })
				outer.Go(w, count)
				return nil
			}
			for range 100 {
				require.NoError(t, forkjoin.Scope(w, spawnBoth))
				require.NoError(t, runScope(t, on, spawnBoth))
			}
			return nil
		}))
		require.EqualValues(t, 400, ran.Load())
	})
}

func TestAnErrorOrStopEndsOnlyItsScope(t *testing.T) {
	for name, end := range map[string]func(*forkjoin.Group) error{
		"error": func(*forkjoin.Group) error { return errBoom },
		"Stop":  func(g *forkjoin.Group) error { g.Stop(); return nil },
	} {
		synctest.Test(t, func(t *testing.T) {
			var started atomic.Int64
			var group *forkjoin.Group
			err := runScope(t, onPool(t, 4), func(w *forkjoin.Worker, g *forkjoin.Group) error {
				group = g
				require.False(t, g.Stopped())
				for range 1000 {
					g.Go(w, func(*forkjoin.Worker) error {
						if started.Add(1) == 10 {
							return end(g)
						}
						time.Sleep(time.Millisecond)
						return nil
					})
				}
				return nil
			})
			require.True(t, group.Stopped(), name)
			require.Equal(t, end(group), err, name)
			require.LessOrEqual(t, started.Load(), int64(13), name)
		})
	}
}

func TestACancelledScopeDropsItsTasksAndSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	require.ErrorIs(t, forkjoin.Run(ctx, func(w *forkjoin.Worker) error {
		require.ErrorIs(t, forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
			g.Go(w, func(*forkjoin.Worker) error { panic("must not run") })
			cancel()
			require.True(t, g.Stopped())
			return nil
		}), context.Canceled)
		return nil
	}, onPool(t, 1)), context.Canceled)
}

func TestAPanicInTheBodyWaitsForRunningTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		finished, meet := false, rendezvous(2)
		require.Equal(t, errBoom, panicOf(t, func() {
			_ = runScope(t, onPool(t, 2), func(w *forkjoin.Worker, g *forkjoin.Group) error {
				g.Go(w, func(*forkjoin.Worker) error {
					meet()
					time.Sleep(time.Second)
					finished = true
					return nil
				})
				meet()
				panic(errBoom)
			})
		}).Value)
		require.True(t, finished)
	})
}

func TestGoAfterItsScopePanicsWithTheMistake(t *testing.T) {
	mustRun(t, func(w *forkjoin.Worker) {
		var kept *forkjoin.Group
		require.NoError(t, forkjoin.Scope(w, func(_ *forkjoin.Worker, g *forkjoin.Group) error {
			kept = g
			return nil
		}))
		require.PanicsWithValue(t, "forkjoin: Group.Go called after its Scope returned", func() {
			kept.Go(w, func(*forkjoin.Worker) error { return nil })
		})
	})
}

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestAGroupsMemoryFollowsTheTasksStillWaiting(t *testing.T) {
	total := int64(10_000_000)
	if race.Enabled {
		total /= 100
	}
	before := liveHeap()
	mustRun(t, func(w *forkjoin.Worker) {
		// Each task spawns the next of its line, so few ever wait.
		var left atomic.Int64
		left.Store(total)
		require.NoError(t, forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
			var next func(*forkjoin.Worker) error
			next = func(w *forkjoin.Worker) error {
				switch n := left.Add(-1); {
				case n == 100:
					require.Less(t, liveHeap()-before, int64(1<<20))
					fallthrough
				case n > 0:
					g.Go(w, next)
				}
				return nil
			}
			g.Go(w, next)
			return nil
		}))
		require.Zero(t, left.Load())

		// Now many wait at once.
		burst := total / 10
		require.NoError(t, forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
			task := func(*forkjoin.Worker) error { left.Add(1); return nil }
			for range burst {
				g.Go(w, task)
			}
			require.Less(t, liveHeap()-before, 64*burst+1<<20)
			return nil
		}))
		require.Equal(t, burst, left.Load())
		require.Less(t, liveHeap()-before, int64(256<<10))
	}, onPool(t, 1))
}

func TestATaskSpawnedInsideBlockGetsTheLentPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mustRun(t, func(w *forkjoin.Worker) {
			require.NoError(t, forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
				w.Block(func() {
					ran := make(chan struct{})
					g.Go(w, func(*forkjoin.Worker) error { close(ran); return nil })
					require.True(t, within(ran))
				})
				return nil
			}))
		}, onPool(t, 1))
	})
}

func TestATaskSpawnedByAnotherJobGetsTheLentPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mustRun(t, func(w *forkjoin.Worker) {
			require.NoError(t, forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
				w.Block(func() {
					ran := make(chan struct{})
					mustRun(t, func(w *forkjoin.Worker) {
						g.Go(w, func(*forkjoin.Worker) error { close(ran); return nil })
					})
					require.True(t, within(ran))
				})
				return nil
			}))
		}, onPool(t, 1))
	})
}
