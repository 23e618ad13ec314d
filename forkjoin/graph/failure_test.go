package graph_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/graph"
	"github.com/magpie/magpie/internal/check/seeded"
)

// endWhileAnotherRuns has node 0 call end while node 1 waits for the job to end.
// It checks that Run waits for node 1, and starts nothing that needs either.
func endWhileAnotherRuns(t *testing.T, end func(cancel func()) error, check func(run func() error)) {
	p := plan{{}, {}, {0}, {1}}
	for _, g := range []*graph.Graph{p.graph(t), p.graph(t, 1, 1, 1, 1)} {
		ctx, cancel := context.WithCancel(t.Context())
		meet, waited := rendezvous(2), false
		check(func() error {
			return g.Run(ctx, func(w *forkjoin.Worker, node int) error {
				if !assert.Less(t, node, 2) {
					return nil
				}
				if meet(); node == 0 {
					return end(cancel)
				}
				<-w.Context().Done()
				waited = true
				return nil
			}, onPool(t, 2))
		})
		require.True(t, waited)
		cancel()
	}
}

func TestTheFirstErrorStopsFurtherNodes(t *testing.T) {
	endWhileAnotherRuns(t, func(func()) error { return errBoom }, func(run func() error) { require.Equal(t, errBoom, run()) })

	ran := 0
	require.Equal(t, errBoom, make(plan, 100).graph(t).Run(t.Context(), func(*forkjoin.Worker, int) error {
		ran++
		return errBoom
	}, onPool(t, 1)))
	require.Equal(t, 1, ran)
}

func TestACancelledRunReturnsTheContextsError(t *testing.T) {
	endWhileAnotherRuns(t, func(cancel func()) error { cancel(); return nil }, func(run func() error) { require.Equal(t, context.Canceled, run()) })
}

func TestAPanicOrGoexitInANodeReachesTheCaller(t *testing.T) {
	endWhileAnotherRuns(t, func(func()) error { panic(errBoom) }, func(run func() error) {
		require.Equal(t, errBoom, panicOf(t, func() { _ = run() }).Value)
	})
	endWhileAnotherRuns(t, func(func()) error { runtime.Goexit(); return nil }, func(run func() error) {
		require.True(t, endsByGoexit(func() { _ = run() }))
	})
}

func TestKeepGoingRunsAllThatItCanAndReportsTheRest(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		p, order := drawPlan(t)
		fails, spoiled, wantRan := make([]bool, len(p)), make([]bool, len(p)), make([]bool, len(p))
		for _, node := range order {
			fails[node] = rapid.IntRange(0, 15).Draw(t, "fails") == 15
			wantRan[node] = !slices.ContainsFunc(p[node], func(need int) bool { return spoiled[need] })
			spoiled[node] = fails[node] || !wantRan[node]
		}
		var want graph.RunError
		for node := range p {
			if !wantRan[node] {
				want.Skipped = append(want.Skipped, node)
			} else if fails[node] {
				want.Failed = append(want.Failed, graph.NodeError{Node: node, Err: errBoom})
			}
		}

		ran := make([]bool, len(p))
		err := p.graph(t, maybeCosts(t, len(p))...).Run(t.Context(), func(w *forkjoin.Worker, node int) error {
			if ran[node] = w.Err() == nil; fails[node] {
				return errBoom
			}
			return nil
		}, forkjoin.KeepGoing(), onSomePool(t))
		require.Equal(t, wantRan, ran)
		if want.Failed == nil {
			require.NoError(t, err)
			return
		}
		require.Equal(t, &want, err)
		require.ErrorIs(t, err, errBoom)
	})
}

func TestKeepGoingStillStopsWhenCancelledAndReportsBoth(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ran := 0
	err := make(plan, 10).graph(t).Run(ctx, func(*forkjoin.Worker, int) error {
		if ran++; ran == 2 {
			cancel()
		}
		return errBoom
	}, forkjoin.KeepGoing(), onPool(t, 1))
	require.Equal(t, 2, ran)
	require.ErrorIs(t, err, context.Canceled)
	report, ok := errors.AsType[*graph.RunError](err)
	require.True(t, ok)
	require.Len(t, report.Failed, 2)
}

func TestAGraphInsideANodeFailsAloneAndMayHoldALock(t *testing.T) {
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		g := plan{{}, {}, {0}, {0, 1}, {}, {4}}.graph(t)
		var lock sync.Mutex
		require.NoError(t, g.Run(t.Context(), func(w *forkjoin.Worker, _ int) error {
			w.Block(lock.Lock)
			defer lock.Unlock()
			assert.Equal(t, errBoom, g.Run(w.Context(), func(*forkjoin.Worker, int) error { return errBoom }, forkjoin.In(w)))
			return nil
		}, on))
	})
}

func TestAFinishedRunsClosureCanBeCollected(t *testing.T) {
	g := make(plan, 100).graph(t)
	data := new([100]int)
	left := weak.Make(data)
	require.NoError(t, g.Run(t.Context(), func(_ *forkjoin.Worker, node int) error {
		data[node]++
		return nil
	}, onPool(t, 1)))
	runtime.GC()
	require.Nil(t, left.Value())
	runtime.KeepAlive(g)
}
