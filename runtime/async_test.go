package runtime_test

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/runtime/future"
)

func TestTheDefaultPoolServesSeveralBubblesAtOnce(t *testing.T) {
	load := func(t *testing.T, nap time.Duration) {
		var running pooltest.Gauge
		var results []*future.Future[int]
		for range 200 {
			job := must(forkjoin.Async(t.Context(), func(*forkjoin.Worker) (int, error) { running.Sleep(nap); return 1, nil }))
			results = append(results, future.Then(t.Context(), job, func(_ context.Context, n int) (int, error) { time.Sleep(nap); return n, nil }))
			runtime.Gosched()
		}
		assert.Len(t, must(future.All(results...).Get(t.Context())), 200)
		assert.LessOrEqual(t, running.Peak(), runtime.GOMAXPROCS(0))
	}
	var tests sync.WaitGroup
	for range 4 {
		tests.Go(func() { synctest.Test(t, func(t *testing.T) { load(t, time.Hour) }) })
	}
	load(t, time.Microsecond)
	tests.Wait()
}

func TestAJobThatRestartsItselfOnAClosedPoolKeepsAShortStack(t *testing.T) {
	p := must(compute.New())
	require.NoError(t, p.Close())
	frames := make(chan int, 1)
	var restart func(left int)
	restart = func(left int) {
		if left == 0 {
			frames <- runtime.Callers(0, make([]uintptr, 200_000))
			return
		}
		must(forkjoin.Async(context.Background(), func(*forkjoin.Worker) (int, error) { restart(left - 1); return 0, nil }, forkjoin.On(p)))
	}
	restart(5000)
	require.Less(t, <-frames, 50_000)
}
