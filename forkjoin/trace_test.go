package forkjoin_test

import (
	"bytes"
	"encoding/json"
	"math"
	"runtime/trace"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/runtime/compute"
)

type traceEvent struct {
	Name, Cat, Ph, Bp, S string
	Ts, Dur              *float64
	Pid, Tid, ID         int
	Args                 map[string]string
}

func (e traceEvent) bounds() (start, end float64) {
	start = math.Round(*e.Ts * 1000)
	return start, start + math.Round(*e.Dur*1000)
}

// readTrace checks the rules of the Trace Event format that viewers rely on, and
// returns the events by phase.
func readTrace(t *testing.T, r *forkjoin.Recorder) map[string][]traceEvent {
	var text bytes.Buffer
	require.NoError(t, r.WriteJSON(&text))
	var file struct {
		TraceEvents []traceEvent
		OtherData   struct{ Truncated bool }
	}
	require.NoError(t, json.Unmarshal(text.Bytes(), &file))
	require.Equal(t, r.Truncated(), file.OtherData.Truncated)

	byPhase, endOf := map[string][]traceEvent{}, map[int]float64{}
	for _, e := range file.TraceEvents {
		require.Contains(t, []string{"M", "X", "s", "f", "i"}, e.Ph)
		require.True(t, e.Name != "" && e.Ts != nil && e.Pid > 0 && e.Tid > 0, "%+v", e)
		if e.Ph == "X" {
			start, end := e.bounds()
			require.True(t, endOf[e.Tid] <= start && start <= end, "slices of a thread must not overlap")
			endOf[e.Tid] = end
		}
		byPhase[e.Ph] = append(byPhase[e.Ph], e)
	}

	sliceAround := func(e traceEvent) string {
		i := slices.IndexFunc(byPhase["X"], func(s traceEvent) bool {
			start, end := s.bounds()
			return s.Tid == e.Tid && start <= math.Round(*e.Ts*1000) && math.Round(*e.Ts*1000) < end
		})
		require.GreaterOrEqual(t, i, 0, "an arrow must start and end inside a slice")
		return byPhase["X"][i].Name
	}
	require.Len(t, byPhase["f"], len(byPhase["s"]))
	for i, from := range byPhase["s"] {
		to := byPhase["f"][i]
		require.Equal(t, []any{from.ID, from.Cat, from.Name, "e"}, []any{to.ID, to.Cat, to.Name, to.Bp})
		require.Less(t, *from.Ts, *to.Ts)
		sliceAround(from)
		require.Equal(t, "task", sliceAround(to))
	}
	return byPhase
}

func sleepFor(d time.Duration) func(*forkjoin.Worker) {
	return func(*forkjoin.Worker) { time.Sleep(d) }
}

func TestATraceShowsTasksStealsAndSleeps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const name = `say "hi" </script>` + "\n"
		p, err := compute.New(compute.Workers(2), compute.Name(name))
		require.NoError(t, err)
		r := forkjoin.NewRecorder(0)
		mustRun(t, func(w *forkjoin.Worker) {
			time.Sleep(time.Second)
			withThief(w, sleepFor(time.Second), sleepFor(3*time.Second))
			w.Block(func() { time.Sleep(time.Second) })
		}, forkjoin.On(p), forkjoin.Trace(r))

		spent := map[forkjoin.State][2]time.Duration{}
		for _, s := range r.Spans() {
			byWorker := spent[s.State]
			byWorker[s.Worker] += (s.End - s.Start) / time.Second
			spent[s.State] = byWorker
		}
		require.Equal(t, map[forkjoin.State][2]time.Duration{
			forkjoin.Working: {2, 3},
			forkjoin.Asleep:  {2, 2},
			forkjoin.Blocked: {1, 0},
		}, spent)

		events := readTrace(t, r)
		require.Len(t, events["s"], 1)
		require.Equal(t, []int{1, 2}, []int{events["s"][0].Tid, events["f"][0].Tid})
		require.Equal(t, "worker 1 of "+name, events["M"][2].Args["name"])
		require.Empty(t, events["i"])
	})
}

func TestATraceHasAnArrowForEachStealAndARowForEachWorker(t *testing.T) {
	eachConstruct(t, func(t *testing.T, run construct) {
		p, r := poolOf(t, 4), forkjoin.NewRecorder(0)
		run(60, func(i int) { time.Sleep(time.Duration(1+i%5) * time.Millisecond) }, forkjoin.On(p), forkjoin.Trace(r))
		var file bytes.Buffer
		require.NoError(t, r.WriteJSON(&file))
		require.EqualValues(t, p.Stats().Steals, bytes.Count(file.Bytes(), []byte(`"ph":"s"`)))
		last := 3
		if strings.Contains(t.Name(), "Stream") {
			last++ // the consumer lends its place to a spare
		}
		require.Equal(t, last, slices.MaxFunc(r.Spans(), func(a, b forkjoin.Span) int { return a.Worker - b.Worker }).Worker)
	})
}

func TestJobsShareARecorderAndATruncatedTraceSaysSo(t *testing.T) {
	for _, limit := range []int{0, 25} {
		r, on := forkjoin.NewRecorder(limit), onPool(t, 4)
		pause := sleepFor(100 * time.Microsecond)
		var jobs sync.WaitGroup
		for range 3 {
			jobs.Go(func() {
				for range 10 {
					mustRun(t, func(w *forkjoin.Worker) { forkjoin.Do(w, pause, pause, pause) }, on, forkjoin.Trace(r))
				}
			})
		}
		jobs.Wait()
		events := readTrace(t, r)
		require.Equal(t, limit > 0, r.Truncated())
		if limit > 0 {
			require.Contains(t, events["i"][0].Name, "truncated")
			require.Less(t, len(events["X"])+len(events["s"]), 2*limit)
		}
	}
}

func TestJobsAreRegionsInGoToolTrace(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, trace.Start(&out))
	mustRun(t, doNothing)
	trace.Stop()
	require.Contains(t, out.String(), "magpie.job")
}
