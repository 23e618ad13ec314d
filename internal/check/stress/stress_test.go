package stress

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/internal/check/seeded"
	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/race"
	"github.com/magpie/magpie/runtime/compute"
)

// hangTime is thousands of times what a program takes, since machines stall.
const hangTime = 30 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestRandomProgramsAgreeWithTheSerialModel(t *testing.T) {
	defer runtime.SetDefaultGOMAXPROCS()
	if limit := os.Getenv("STRESS_TIME"); limit != "" {
		d, err := time.ParseDuration(limit)
		require.NoError(t, err, "STRESS_TIME")
		soak(t, d)
		return
	}

	used, others := map[string]bool{}, goleak.IgnoreCurrent()
	programsACheck := 16
	if race.Enabled {
		programsACheck = 4
	}
	seeded.Check(t, func(t *rapid.T) {
		for range programsACheck {
			s := scenarios().Draw(t, "scenario")
			r := check(t, s, s.String(), others)
			s.root.has(func(n *node) bool { used[n.name] = used[n.name] || r.ran(n); return false })
		}
	})
	for _, c := range slices.Concat(forks, poolBranches, harmless, errorLeaves, crashLeaves, poolLeaves) {
		require.True(t, used[c.name], "no program got as far as a %s", c.name)
	}
}

func soak(t *testing.T, d time.Duration) {
	var neighbours sync.WaitGroup
	defer neighbours.Wait()
	ctx, stop := context.WithTimeout(t.Context(), d)
	defer stop()
	for _, disturb := range []func(){
		func() { runtime.GC(); time.Sleep(2 * time.Millisecond) },
		func() {
			for start := time.Now(); time.Since(start) < 200*time.Microsecond; {
			}
			runtime.Gosched()
		},
	} {
		neighbours.Go(func() {
			for ctx.Err() == nil {
				disturb()
			}
		})
	}

	programs, others := 0, goleak.IgnoreCurrent()
	for ; ctx.Err() == nil; programs++ {
		seed := int(rand.Int32())
		if text := os.Getenv("STRESS_SEED"); text != "" {
			var err error
			seed, err = strconv.Atoi(text)
			require.NoError(t, err, "STRESS_SEED")
		}
		s := scenarios().Example(seed)
		check(t, s, fmt.Sprintf("STRESS_SEED=%d\n%v", seed, s), others)
	}
	t.Logf("%d programs", programs)
}

type reporter interface {
	require.TestingT
	Helper()
	Failed() bool
	Log(...any)
}

// check runs s, and requires it to agree with the model and to leave nothing behind.
func check(t reporter, s *scenario, description string, others goleak.Option) *run {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Log(description)
		}
	}()
	// Nothing can be run beside the goroutines of a hung program, so it ends the process.
	defer time.AfterFunc(hangTime, func() {
		debug.SetTraceback("all")
		panic("this program hangs, or leaks a goroutine:\n" + description)
	}).Stop()

	runtime.GOMAXPROCS(s.procs)
	r, err := newRun(s)
	require.NoError(t, err)
	var caller sync.WaitGroup
	caller.Go(func() {
		defer func() { _ = recover() }()
		step{run: r, node: s.root, ctx: context.Background()}.evaluate()
	})
	caller.Wait()
	require.NoError(t, r.owner.Shutdown(context.Background()))
	for !allEnded(others) {
	}

	require.Empty(t, r.complaints.All())
	if _, fails := serially(s.root); !r.refuses() && !s.root.has(func(n *node) bool { return n.is(racy) }) {
		require.Equal(t, fails, r.states[s.root.id].ended.Load().failed(), "the model and the program disagree on failing")
	}
	r.requireAccounts(t)
	r.requireSoundTrace(t)
	return r
}

// allEnded reports whether the program has no goroutine left. Its detached jobs may
// still be running, and goleak panics at a stack so deep that Go elides frames.
func allEnded(others goleak.Option) (ended bool) {
	defer func() { _ = recover() }()
	return goleak.Find(others) == nil
}

func (r *run) requireAccounts(t require.TestingT) {
	for _, n := range r.promised.All() {
		require.True(t, r.ran(n) || r.refuses(), "#%d was accepted and never ran", n.id)
	}
	if !r.closing.Load() { // after a shutdown they are logged instead
		require.GreaterOrEqual(t, r.crashReports.Load(), r.poolCrashes.Load(), "panics and Goexits reported")
	}

	stats := r.blocking.Stats()
	require.EqualValues(t, r.blockingCalls.Load(), stats.Completed+stats.Failed, "tasks that the blocking pool ran")
	for _, s := range []executor.Stats{stats, r.owner.Compute().AsyncStats(), r.inner.AsyncStats()} {
		require.Zero(t, s.Workers+s.Active+s.InPlace+s.Queued+s.Waiting, "%+v", s)
		require.True(t, pooltest.AddsUp(s), "%+v", s)
	}
	require.Zero(t, r.owner.Scheduler().Stats().Entries, "scheduled tasks")
	// A task that one job spawns in another's group is a fork of one pool and a steal of the other.
	unstolen := countUnstolen(r.owner.Compute(), r.inner, compute.Default()) - r.unstolenBefore
	require.GreaterOrEqual(t, unstolen, int64(0), "forks less steals")
	for _, p := range []*compute.Pool{r.owner.Compute(), r.inner, compute.Default()} {
		require.Zero(t, sched.PoolOf(p).Borrowed(), "slots still borrowed")
	}
}

func (r *run) requireSoundTrace(t require.TestingT) {
	if r.recorder == nil {
		return
	}
	latest := map[int]forkjoin.Span{}
	for _, span := range r.recorder.Spans() {
		if before := latest[span.Worker]; before.End > span.Start || span.Start > span.End {
			require.Fail(t, "a worker's spans overlap", "%+v, then %+v", before, span)
		}
		latest[span.Worker] = span
	}
	var file bytes.Buffer
	require.NoError(t, r.recorder.WriteJSON(&file))
	require.True(t, json.Valid(file.Bytes()))
}
