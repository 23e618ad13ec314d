package graph_test

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/graph"
	"github.com/magpie/magpie/internal/check/seeded"
	"github.com/magpie/magpie/sizing"
)

func TestEachNodeRunsOnceAndSeesTheWritesOfAllItNeeds(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		p, order := drawPlan(t)
		g, on, want := p.graph(t, maybeCosts(t, len(p))...), onSomePool(t), p.digests(order)
		var runs sync.WaitGroup
		for range 3 {
			runs.Go(func() {
				values := make([]uint64, len(p))
				assert.NoError(t, g.Run(t.Context(), func(w *forkjoin.Worker, node int) error {
					forkjoin.Do(w, func(*forkjoin.Worker) {}, func(*forkjoin.Worker) {
						values[node] += p.digest(node, func(need int) uint64 { return values[need] })
					})
					return nil
				}, on))
				assert.Equal(t, want, values)
			})
		}
		runs.Wait()
	})
}

func TestNewNamesTheNodesOfACycle(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		p, order := drawPlan(t)
		if len(p) == 0 {
			return
		}
		ring := rapid.SliceOfN(rapid.SampledFrom(order), 1, 5).Draw(t, "ring")
		for i, node := range ring {
			p[node] = append(p[node], ring[(i+1)%len(ring)])
		}
		g, err := p.build()
		require.Nil(t, g)
		requireCycleOf(t, p, err)
	})
	_, err := plan{{}, {2}, {0, 3}, {1}, {3}}.build()
	require.EqualError(t, err, "graph: a cycle: 1 needs 2 needs 3 needs 1")

	const n = 100_000
	_, err = graph.New(n, func(dst []int, node int) []int { return append(dst, (node+1)%n) })
	require.ErrorContains(t, err, "8 needs 9 needs (99980 more) needs 99990 needs")
	var cycle *graph.CycleError
	require.ErrorAs(t, err, &cycle)
	require.Len(t, cycle.Cycle, n)
}

func requireCycleOf(t require.TestingT, p plan, err error) {
	var cycle *graph.CycleError
	require.ErrorAs(t, err, &cycle)
	require.NotEmpty(t, cycle.Cycle)
	for i, node := range cycle.Cycle {
		require.Contains(t, p[node.(int)], cycle.Cycle[(i+1)%len(cycle.Cycle)], "in %v", err)
		require.Equal(t, i, slices.Index(cycle.Cycle, node), "in %v", err)
	}
}

func TestBadSizesIndexesAndCostsAreNamed(t *testing.T) {
	_, err := plan{{}, {0, 2}}.build()
	require.EqualError(t, err, "graph: node 1 needs node 2: want 0 to 1")
	_, err = plan{{-1}}.build()
	require.EqualError(t, err, "graph: node 0 needs node -1: want 0 to 0")
	_, err = graph.New(-1, nil)
	require.ErrorContains(t, err, "-1 nodes")
	_, err = graph.New(math.MaxInt, nil)
	require.ErrorContains(t, err, "want 0 to 1073741824")
	for _, cost := range []float64{-1, math.NaN(), math.Inf(1)} {
		_, err = plan{{}, {}}.graph(t).WithCosts(func(node int) float64 { return []float64{1, cost}[node] })
		require.ErrorContains(t, err, "node 1 costs")
	}
}

func TestNeedsMayReturnASliceOfItsOwn(t *testing.T) {
	own := []int{3, 2}
	_, err := graph.New(4, func(dst []int, node int) []int {
		require.Empty(t, dst)
		switch node {
		case 0:
			return own
		case 1:
			return append(dst, 0)
		}
		return nil
	})
	require.NoError(t, err)
	require.Equal(t, []int{3, 2}, own)
}

func TestChainsAndFansOfAMillionNodes(t *testing.T) {
	const n = 1_000_000
	for name, needs := range map[string]func(dst []int, node int) []int{
		"chain": func(dst []int, node int) []int {
			if node == 0 {
				return dst
			}
			return append(dst, node-1)
		},
		"fan out and in": func(dst []int, node int) []int {
			if node > 0 {
				dst = append(dst, 0)
			}
			for i := 1; node == n-1 && i < node; i++ {
				dst = append(dst, i)
			}
			return dst
		},
	} {
		g, err := graph.New(n, needs)
		require.NoError(t, err, name)
		ran := make([]bool, n)
		require.NoError(t, g.Run(t.Context(), func(_ *forkjoin.Worker, node int) error {
			ran[node] = node < n-1 || slices.Index(ran, false) == node
			return nil
		}), name)
		require.Equal(t, -1, slices.Index(ran, false), name)
	}
}

func TestTheLongestRemainingPathGoesFirst(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		p, order := drawPlan(t)
		costs := drawCosts(t, len(p))
		remaining := slices.Clone(costs)
		for _, node := range slices.Backward(order) {
			for _, need := range p[node] {
				remaining[need] = max(remaining[need], costs[need]+remaining[node])
			}
		}
		done := make([]bool, len(p))
		require.NoError(t, p.graph(t, costs...).Run(t.Context(), func(_ *forkjoin.Worker, node int) error {
			for other, needs := range p {
				if !done[other] && !slices.ContainsFunc(needs, func(need int) bool { return !done[need] }) {
					assert.GreaterOrEqual(t, remaining[node], remaining[other], "%d went before %d", node, other)
				}
			}
			done[node] = true
			return nil
		}, onPool(t, 1)))
	})
}

func sleep(d time.Duration) func(*forkjoin.Worker, int) error {
	return func(*forkjoin.Worker, int) error {
		time.Sleep(d)
		return nil
	}
}

func TestCostsKeepALongChainFromStartingLate(t *testing.T) {
	// Thirty nodes need nothing, and a chain of ten starts in their midst.
	p := make(plan, 40)
	for node := 16; node < 25; node++ {
		p[node] = []int{node - 1}
	}
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		require.NoError(t, p.graph(t, slices.Repeat([]float64{1}, len(p))...).Run(t.Context(), sleep(time.Second), onPool(t, 4)))
		require.InDelta(t, 10, time.Since(start).Seconds(), 0.1)
	})
}

func TestReadyNodesRunAtTheSameTime(t *testing.T) {
	const width = 40
	p := append(plan{{}}, slices.Repeat(plan{{0}}, width)...)
	for _, g := range []*graph.Graph{p.graph(t), p.graph(t, make([]float64, len(p))...)} {
		meet := rendezvous(width)
		require.NoError(t, g.Run(t.Context(), func(_ *forkjoin.Worker, node int) error {
			if node > 0 {
				meet()
			}
			return nil
		}, onPool(t, width)))
	}
}

func TestPredictFindsAGraphsWorkAndLongestPath(t *testing.T) {
	seeded.CheckFew(t, 30, func(t *rapid.T) {
		p, order := drawPlan(t)
		costs, g := drawCosts(t, len(p)), p.graph(t, maybeCosts(t, len(p))...)
		took := func(node int) time.Duration { return time.Duration(costs[node]) * time.Millisecond }
		var work, span time.Duration
		ends := make([]time.Duration, len(p))
		for _, node := range order {
			for _, need := range p[node] {
				ends[node] = max(ends[node], ends[need])
			}
			ends[node] += took(node)
			work, span = work+took(node), max(span, ends[node])
		}
		rapid.SyncTest(t, func(t *rapid.T) {
			prediction, err := sizing.Predict(t.Context(), func(w *forkjoin.Worker) error {
				return g.Run(w.Context(), func(_ *forkjoin.Worker, node int) error {
					time.Sleep(took(node))
					return nil
				}, forkjoin.In(w))
			})
			require.NoError(t, err)
			require.Equal(t, []time.Duration{work, span}, []time.Duration{prediction.Work, prediction.Span})
			require.GreaterOrEqual(t, prediction.Forks, len(p))
		})
	})
}

func TestATraceShowsEachWorkersPartInAGraph(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recorder := forkjoin.NewRecorder(0)
		diamond := plan{{}, {0}, {0}, {0}, {1, 2, 3}}
		require.NoError(t, diamond.graph(t).Run(t.Context(), sleep(time.Second), onPool(t, 3), forkjoin.Trace(recorder)))
		var total time.Duration
		workers := map[int]bool{}
		for _, span := range recorder.Spans() {
			if span.State == forkjoin.Working && span.End > span.Start {
				total, workers[span.Worker] = total+span.End-span.Start, true
			}
		}
		require.Equal(t, 5*time.Second, total)
		require.Len(t, workers, 3)
	})
}

func TestATraceNamesEachNodeAlsoAfterItHasSlept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recorder, g := forkjoin.NewRecorder(0), plan{{}, {0}, {0}, {1, 2}}.graph(t)
		require.NoError(t, forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error {
			defer time.Sleep(time.Second)
			return g.Run(t.Context(), func(w *forkjoin.Worker, node int) error {
				if node == 3 { // sleeps until its second half is done
					forkjoin.Do(w, func(*forkjoin.Worker) { time.Sleep(time.Second) }, func(*forkjoin.Worker) { time.Sleep(2 * time.Second) })
				}
				w.Block(func() { time.Sleep(time.Hour) })
				time.Sleep(time.Duration(1+node) * time.Second)
				return nil
			}, forkjoin.In(w))
		}, onPool(t, 3), forkjoin.Trace(recorder)))

		var text bytes.Buffer
		require.NoError(t, recorder.WriteJSON(&text))
		var file struct {
			TraceEvents []struct {
				Name string
				Dur  float64
			}
		}
		require.NoError(t, json.Unmarshal(text.Bytes(), &file))
		seconds := map[string]float64{}
		for _, e := range file.TraceEvents {
			seconds[e.Name] += e.Dur / 1e6
		}
		for name, want := range map[string]float64{"node 0": 1, "node 1": 2, "node 2": 3, "node 3": 5, "task": 3} {
			require.InDelta(t, want, seconds[name], 0.01, name)
		}
	})
}
