package forkjoin_test

import (
	"math/bits"
	"os/exec"
	"regexp"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched/race"
)

// A visit counts, with plain writes, each visit to its slots.
type visit []int

func (v visit) halves() (visit, visit) { return v[:len(v)/2], v[len(v)/2:] }

func visitByJoin(w *forkjoin.Worker, v visit) int {
	if len(v) == 1 {
		v[0]++
		return 1
	}
	left, right := v.halves()
	a, b := forkjoin.Join(w, visitByJoin, left, right)
	return a + b
}

func visitByBoth(w *forkjoin.Worker, v visit) {
	if len(v) == 1 {
		v[0]++
		return
	}
	left, right := v.halves()
	forkjoin.Both(w, visitByBoth, left, right)
}

func (v visit) Compute(w *forkjoin.Worker) int {
	if len(v) == 1 {
		v[0]++
		return 1
	}
	left, right := v.halves()
	a, b := forkjoin.JoinTasks[int](w, left, right)
	return a + b
}

func visitByDo(w *forkjoin.Worker, v visit) {
	if len(v) < 3 {
		visitByBoth(w, v)
		return
	}
	third := len(v) / 3
	forkjoin.Do(w,
		func(w *forkjoin.Worker) { visitByDo(w, v[:third]) },
		func(w *forkjoin.Worker) { visitByDo(w, v[third:2*third]) },
		func(w *forkjoin.Worker) { visitByDo(w, v[2*third:]) })
}

func TestEveryTaskRunsOnceAndItsWritesAreVisible(t *testing.T) {
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		v := make(visit, 20_001)
		mustRun(t, func(w *forkjoin.Worker) {
			require.Equal(t, len(v), visitByJoin(w, v))
			require.Equal(t, len(v), v.Compute(w))
			visitByBoth(w, v)
			require.Equal(t, len(v), visitByJoinAll(w, v))
			visitByEach(w, v)
			visitByDo(w, v)
			forkjoin.Do(w)
		}, on)
		requireAll(t, v, 6)
	})
}

func TestJoinKeepsItsResultsInOrder(t *testing.T) {
	meet := rendezvous(2)
	echo := func(_ *forkjoin.Worker, s string) string { meet(); return s }
	mustRun(t, func(w *forkjoin.Worker) {
		a, b := forkjoin.Join(w, echo, "own", "stolen")
		require.Equal(t, []string{"own", "stolen"}, []string{a, b})
	}, onPool(t, 2))
}

func TestForksDoNotAllocate(t *testing.T) {
	v := make(visit, 10_000)
	mustRun(t, func(w *forkjoin.Worker) {
		require.Zero(t, testing.AllocsPerRun(3, func() {
			visitByJoin(w, v)
			visitByBoth(w, v)
			v.Compute(w)
			visitByJoinAll(w, v)
			visitByEach(w, v)
		}))
	}, onPool(t, 1))
}

func TestQuickForksGoCalmAndSlowOnesNever(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const leaves = 1 << 14
		var tree func(w *forkjoin.Worker, n int)
		for _, pause := range []time.Duration{0, time.Millisecond} {
			tree = func(w *forkjoin.Worker, n int) {
				if n == 1 {
					time.Sleep(pause)
				} else {
					forkjoin.Both(w, tree, n/2, n/2)
				}
			}
			p := poolOf(t, 1)
			mustRun(t, func(w *forkjoin.Worker) { tree(w, leaves) }, forkjoin.On(p))
			require.Greater(t, p.Stats().Forks, uint64(40))
			require.Equal(t, pause > 0, p.Stats().Forks == leaves-1)
		}
	})
}

func TestSlowForksAfterQuickOnesDoNotGoCalm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const quick, slow = 3000, 20
		var chain func(w *forkjoin.Worker, n int)
		chain = func(w *forkjoin.Worker, n int) {
			if n > 0 {
				time.Sleep(time.Millisecond)
				forkjoin.Both(w, chain, n-1, 0)
			}
		}
		p := poolOf(t, 2)
		require.NoError(t, p.Close()) // so nobody steals
		mustRun(t, func(w *forkjoin.Worker) {
			// One task waits throughout: too few to go calm on, but the recursion is never over.
			forkjoin.Do(w, func(w *forkjoin.Worker) {
				for range quick {
					forkjoin.Both(w, chain, 0, 0)
				}
				chain(w, slow)
			}, func(*forkjoin.Worker) {})
		}, forkjoin.On(p))
		require.EqualValues(t, 1+quick+slow, p.Stats().Forks)
	})
}

func TestJoinsAreInlined(t *testing.T) {
	listing, err := exec.Command("go", "build", "-gcflags=-S", "./testdata/user").CombinedOutput()
	require.NoError(t, err, "%s", listing)
	calledBy := func(function string) (called []string) {
		body := regexp.MustCompile(`(?s)` + regexp.QuoteMeta(function) + ` STEXT.*?\n\S`).Find(listing)
		for _, match := range regexp.MustCompile(`CALL\sgithub\.com/[^\s[]*/(\w+\..*)\(SB\)\n`).FindAllSubmatch(body, -1) {
			called = append(called, regexp.MustCompile(`\[.*\]|\(.*\)\.`).ReplaceAllString(string(match[1]), ""))
		}
		return called
	}
	require.ElementsMatch(t, []string{"sched.Join", "sched.Join", "forkjoin.publishTasks", "sched.JoinAll", "forkjoin.publishAll"}, calledBy("user.Joins"))
	if bits.UintSize < 64 {
		return // the deque's 64-bit atomics are calls there
	}
	rarePaths := []string{
		"sched.meterJoin", "sched.stockFrames", "chaselev.Push", "sched.followFork", "sched.awaitThief",
		"sched.mustBeOwn", "sched.attendSlowly",
	}
	require.ElementsMatch(t, append(rarePaths, "goroutine.Current"), calledBy("sched.Join[go.shape.int,go.shape.int]"))
}

func nestEverything(t *testing.T, on forkjoin.Option) {
	var leaves atomic.Int64
	mustRun(t, func(w *forkjoin.Worker) {
		require.NoError(t, forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
			for range 3 {
				g.Go(w, func(w *forkjoin.Worker) error {
					forkjoin.Range(w, 3, func(w *forkjoin.Worker, _, _ int) {
						forkjoin.For(3, func(_, _ int) {
							n, _ := forkjoin.Invoke(t.Context(), fib, 10, on)
							leaves.Add(int64(n))
						}, forkjoin.In(w), forkjoin.Grain(1))
					}, forkjoin.Grain(1))
					return nil
				})
			}
			return nil
		}))
	}, on)
	require.EqualValues(t, 27*55, leaves.Load())
}

func TestAnyNestingFinishesOnOneWorkerOrOneCore(t *testing.T) {
	nestEverything(t, onPool(t, 1))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	nestEverything(t, onPool(t, 8))
}

func below(depth int, f func(*forkjoin.Worker)) func(*forkjoin.Worker) {
	if depth == 0 {
		return f
	}
	return func(w *forkjoin.Worker) { forkjoin.Both(w, callHalf, below(depth-1, f), doNothing) }
}

func TestLeavesThatWaitForEachOtherFinish(t *testing.T) {
	for _, depth := range []int{0, 1, 5, 40} {
		reused := onPool(t, 2)
		for range 20 {
			meet := below(depth, func(w *forkjoin.Worker) { withThief(w, doNothing, doNothing) })
			mustRun(t, meet, onPool(t, 2))
			mustRun(t, meet, reused)
		}
	}
}

func TestLeavesThatWaitForEachOtherFinishAfterACalmPhase(t *testing.T) {
	for range 5 {
		mustRun(t, func(w *forkjoin.Worker) {
			fib(w, 21)
			below(8, func(w *forkjoin.Worker) { withThief(w, doNothing, doNothing) })(w)
		}, onPool(t, 2))
	}
}

func TestAPlaceThatAnotherJobFreesIsTakenAtTheNextFork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		on, release := onPool(t, 2), make(chan struct{})
		wait := func(*forkjoin.Worker) { <-release }
		go mustRun(t, func(w *forkjoin.Worker) { withThief(w, wait, wait) }, on)
		synctest.Wait()

		mustRun(t, below(8, func(w *forkjoin.Worker) {
			fib(w, 20) // alone, and so calm by its end
			close(release)
			synctest.Wait()
			withThief(w, doNothing, doNothing)
		}), on)
	})
}

func TestEveryConstructTakesAPlaceThatAnotherJobFrees(t *testing.T) {
	eachConstruct(t, func(t *testing.T, run construct) {
		const items = 100
		on := onPool(t, 2)
		nap := func(*forkjoin.Worker) { time.Sleep(5 * time.Second) }
		go mustRun(t, func(w *forkjoin.Worker) { withThief(w, nap, nap) }, on)
		synctest.Wait()

		start := time.Now()
		run(items, func(int) { time.Sleep(time.Second) }, on)
		require.Less(t, time.Since(start), items*time.Second*2/3)
	})
}

func TestALockHeldAroundANestedCallDoesNotDeadlock(t *testing.T) {
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		var mu sync.Mutex
		var once sync.Once
		total := 0
		mustRun(t, func(w *forkjoin.Worker) {
			forkjoin.Range(w, 100, func(w *forkjoin.Worker, _, _ int) {
				once.Do(func() { forkjoin.For(1000, func(_, _ int) { runtime.Gosched() }, on) })
				mu.Lock()
				defer mu.Unlock()
				total += fib(w, 11)
				_ = forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
					g.Go(w, func(w *forkjoin.Worker) error { total += fib(w, 6); return nil })
					return nil
				})
			}, forkjoin.Grain(1))
		}, on)
		require.Equal(t, 100*(89+8), total)
	})
}

func TestAShortJobIsNotHeldUpByALongOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		on := onPool(t, 4)
		var long sync.WaitGroup
		long.Go(func() { forkjoin.For(40, func(_, _ int) { time.Sleep(time.Hour) }, on) })
		synctest.Wait()
		start := time.Now()
		n, err := forkjoin.Invoke(t.Context(), fib, 15, on)
		require.NoError(t, err)
		require.Equal(t, 610, n)
		require.Zero(t, time.Since(start))
		long.Wait()
	})
}

// A chain is a join on each level, with the rest of the chain on one side.
type chain struct {
	depth     int
	restFirst bool
	bottom    func()
}

func (c chain) Compute(w *forkjoin.Worker) int {
	if c.depth == 0 {
		if c.bottom != nil {
			c.bottom()
		}
		return 0
	}
	first, second := chain{}, chain{c.depth - 1, c.restFirst, c.bottom}
	if c.restFirst {
		first, second = second, first
	}
	a, b := forkjoin.JoinTasks[int](w, first, second)
	return a + b + 1
}

func TestAChainOf100000JoinsWorksAndSoDoesAPanicAtItsBottom(t *testing.T) {
	depth := 100_000
	if race.Enabled {
		depth /= 10 // the detector's own cost is quadratic in the depth
	}
	for _, restFirst := range []bool{true, false} {
		on := onPool(t, 4)
		mustRun(t, func(w *forkjoin.Worker) { require.Equal(t, depth, chain{depth, restFirst, nil}.Compute(w)) }, on)
		caught := panicOf(t, func() {
			mustRun(t, func(w *forkjoin.Worker) { chain{depth, restFirst, func() { panic(errBoom) }}.Compute(w) }, on)
		})
		require.Equal(t, errBoom, caught.Value)
	}
}

func TestStolenWorkDoesNotPileUpOnAWaitingStack(t *testing.T) {
	const depth = 10
	var deepest atomic.Int64
	var tree func(w *forkjoin.Worker, depth int)
	tree = func(w *forkjoin.Worker, depth int) {
		if depth > 0 {
			forkjoin.Both(w, tree, depth-1, depth-1)
			return
		}
		runtime.Gosched()
		if frames := int64(runtime.Callers(0, make([]uintptr, 1000))); frames > deepest.Load() {
			deepest.Store(frames)
		}
	}
	mustRun(t, func(w *forkjoin.Worker) { tree(w, depth) }, onPool(t, 16))
	const framesPerStolenLevel, outerFrames = 12, 20
	require.LessOrEqual(t, deepest.Load(), int64(depth*framesPerStolenLevel+outerFrames))
}
