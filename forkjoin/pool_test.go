package forkjoin_test

import (
	"bytes"
	"context"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched/race"
	"github.com/magpie/magpie/runtime/compute"
)

func sleepCounted(h *highWater) func(int) {
	return func(int) {
		h.enter()
		defer h.leave()
		time.Sleep(time.Millisecond)
	}
}

func TestAPoolRunsAtMostPMinusOneHelpersBesidesItsCallers(t *testing.T) {
	eachConstruct(t, func(t *testing.T, run construct) {
		for _, callers := range []int{1, 3} {
			var running highWater
			var wg sync.WaitGroup
			on := onPool(t, 4)
			for range callers {
				wg.Go(func() { run(100, sleepCounted(&running), on) })
			}
			wg.Wait()
			require.Equal(t, 3+callers, running.most)
		}
	})
}

func TestTheDefaultPoolFollowsGOMAXPROCSAsAJobStarts(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, procs := range []int{1, 5, 3} {
		runtime.GOMAXPROCS(procs)
		require.Equal(t, procs, compute.Default().Workers())
		synctest.Test(t, func(t *testing.T) {
			var running highWater
			runs := make([]int, 60)
			forkjoin.For(len(runs), eachOf(func(i int) {
				if i == 20 {
					runtime.GOMAXPROCS(2)
				}
				runs[i]++
				sleepCounted(&running)(i)
			}))
			requireAll(t, runs, 1)
			require.Equal(t, procs, running.most)
		})
	}
}

func TestTenThousandGoroutinesStartJobsAtOnce(t *testing.T) {
	callers := 10_000
	if race.Enabled {
		callers = 2000
	}
	p := poolOf(t, 4)
	var total atomic.Int64
	var wg sync.WaitGroup
	meet := rendezvous(callers)
	for range callers {
		wg.Go(func() {
			n, _ := forkjoin.Invoke(t.Context(), func(w *forkjoin.Worker, n int) int { meet(); return fib(w, n) }, 7, forkjoin.On(p))
			total.Add(int64(n))
		})
	}
	wg.Wait()
	require.EqualValues(t, 13*callers, total.Load())
	require.EqualValues(t, callers, p.Stats().Jobs)
	require.EqualValues(t, 20*callers, p.Stats().Forks)
}

func TestAnIdlePoolHasNoGoroutines(t *testing.T) {
	_, err := forkjoin.Invoke(t.Context(), fib, 20)
	require.NoError(t, err)
	goleak.VerifyNone(t)
}

// A bubble's clock moves only when every goroutine in it is asleep.
func TestNobodySpinsWhileOneLongTaskRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := poolOf(t, 2), time.Now()
		long := func(*forkjoin.Worker) { time.Sleep(time.Hour) }
		mustRun(t, func(w *forkjoin.Worker) {
			withThief(w, doNothing, long)
			withThief(w, long, doNothing)
		}, forkjoin.On(p))
		require.Equal(t, 2*time.Hour, time.Since(start))
		stats := p.Stats()
		require.Equal(t, []uint64{1, 2, 2}, []uint64{stats.Jobs, stats.Forks, stats.Steals})
		require.GreaterOrEqual(t, stats.Parks, uint64(2))
		require.Positive(t, stats.FailedSteals)
	})
}

func TestAFinishedJobsValuesCanBeCollected(t *testing.T) {
	type key struct{}
	type value = *[128]byte
	var mu sync.Mutex
	var all []weak.Pointer[[128]byte]
	tracked := func() value {
		mu.Lock()
		defer mu.Unlock()
		v := new([128]byte)
		all = append(all, weak.Make(v))
		return v
	}
	synctest.Test(t, func(t *testing.T) {
		ctx := context.WithValue(context.Background(), key{}, tracked())
		require.Error(t, forkjoin.Run(ctx, func(w *forkjoin.Worker) error {
			captured, meet := tracked(), rendezvous(2)
			forkjoin.Join(w, func(*forkjoin.Worker, value) value { meet(); _ = captured[0]; return tracked() }, tracked(), tracked())
			forkjoin.Join(w, func(*forkjoin.Worker, value) value { return tracked() }, tracked(), tracked())
			forkjoin.JoinAll(w, func(*forkjoin.Worker, value) value { _ = captured[0]; return tracked() }, []value{tracked(), tracked()}, func(a, _ value) value { return a })
			forkjoin.Reduce(100, func(_, _ int) value { return tracked() }, func(a, _ value) value { return a }, forkjoin.In(w))
			require.Panics(t, func() { withThief(w, doNothing, func(*forkjoin.Worker) { panic(tracked()) }) })
			return forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
				for range 100 {
					held := tracked()
					g.Go(w, func(*forkjoin.Worker) error { return &forkjoin.PanicError{Value: held} })
				}
				return nil
			})
		}, onPool(t, 2)))
	})
	// One cycle, because a second would also empty the cache of finished jobs.
	runtime.GC()
	for i, p := range all {
		require.Nil(t, p.Value(), "value %d of %d", i, len(all))
	}
}

func TestAWorkerUsedOutsideItsCallPanics(t *testing.T) {
	var kept *forkjoin.Worker
	mustRun(t, func(w *forkjoin.Worker) { kept = w })
	for _, misuse := range []func(){
		func() { fib(kept, 5) },
		func() { visitByEach(kept, make(visit, 5)) },
		func() { _ = kept.Err() },
		func() { kept.Block(func() {}) },
		func() { forkjoin.Range(kept, 1, nil) },
	} {
		require.PanicsWithValue(t, "forkjoin: Worker used outside the call that received it", misuse)
	}
}

func TestCloseNeverWaitsAndLaterWorkRunsOnItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := poolOf(t, 4)
		mustRun(t, func(w *forkjoin.Worker) {
			withThief(w, doNothing, func(*forkjoin.Worker) { require.NoError(t, p.Close()) })
		}, forkjoin.On(p))
		require.NoError(t, p.Close())

		var running highWater
		start := time.Now()
		forkjoin.For(20, eachOf(sleepCounted(&running)), forkjoin.On(p))
		require.Equal(t, 20*time.Millisecond, time.Since(start))
	})
}

func TestHelpersCarryThePoolsNameAsAProfileLabel(t *testing.T) {
	p, err := compute.New(compute.Workers(2), compute.Name("thumbnails"))
	require.NoError(t, err)
	var profile bytes.Buffer
	mustRun(t, func(w *forkjoin.Worker) {
		done := make(chan error)
		withThief(w,
			func(*forkjoin.Worker) { require.NoError(t, <-done) },
			func(*forkjoin.Worker) { done <- pprof.Lookup("goroutine").WriteTo(&profile, 1) })
	}, forkjoin.On(p))
	require.Contains(t, profile.String(), `"magpie.pool":"thumbnails"`)
}

func TestImportingForkjoinLinksOnlyTheStandardLibraryAndXSys(t *testing.T) {
	goTool, err := exec.LookPath("go")
	if err != nil {
		t.Skip("needs the go command")
	}
	out, err := exec.Command(goTool, "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".", "../sizing", "../runtime").Output()
	require.NoError(t, err)
	require.Subset(t, []string{"github.com/magpie/magpie", "golang.org/x/sys"}, strings.Fields(string(out)))
}
