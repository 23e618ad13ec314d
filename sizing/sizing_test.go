package sizing_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/sizing"
)

var query = sizing.Task{Wait: 90 * time.Millisecond, Compute: 10 * time.Millisecond}

func ExampleBlocking() {
	task := sizing.Task{Wait: 90 * time.Millisecond, Compute: 10 * time.Millisecond}
	plan, err := sizing.Blocking(task, sizing.Cores(4), sizing.Downstream(10), sizing.LatencyBudget(500*time.Millisecond))
	if err != nil {
		panic(err)
	}
	fmt.Println(plan.Workers, "workers, decided by", plan.DecidedBy, "and a queue of", plan.Queue)
	// Output: 10 workers, decided by downstream and a queue of 40
}

func TestComputeFollowsGOMAXPROCS(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	require.Equal(t, 5, sizing.Compute())
	plan, err := sizing.Blocking(query)
	require.NoError(t, err)
	require.Equal(t, 50, plan.Workers)
}

func TestBlockingSaysWhichLimitDecided(t *testing.T) {
	for name, c := range map[string]struct {
		opt  sizing.Option
		want sizing.Plan
	}{
		"cores alone":      {sizing.Utilisation(1), sizing.Plan{Workers: 40, Throughput: 400, DecidedBy: sizing.ByCores}},
		"utilisation":      {sizing.Utilisation(0.7), sizing.Plan{Workers: 28, Throughput: 280, DecidedBy: sizing.ByCores}},
		"never no workers": {sizing.Utilisation(1e-9), sizing.Plan{Workers: 1, Throughput: 10, DecidedBy: sizing.ByCores}},
		"tight downstream": {sizing.Downstream(10), sizing.Plan{Workers: 10, Throughput: 100, DecidedBy: sizing.ByDownstream}},
		"loose downstream": {sizing.Downstream(41), sizing.Plan{Workers: 40, Throughput: 400, DecidedBy: sizing.ByCores}},
		"budget":           {sizing.LatencyBudget(350 * time.Millisecond), sizing.Plan{Workers: 40, Queue: 100, Throughput: 400, DecidedBy: sizing.ByCores}},
		"no time to queue": {sizing.LatencyBudget(100 * time.Millisecond), sizing.Plan{Workers: 40, Throughput: 400, DecidedBy: sizing.ByCores}},
	} {
		got, err := sizing.Blocking(query, sizing.Cores(4), c.opt)
		require.NoError(t, err, name)
		require.Equal(t, c.want, got, name)
	}
}

func TestRoundingUpPromisesNoMoreThanTheCoresCanDo(t *testing.T) {
	plan, err := sizing.Blocking(sizing.Task{Wait: 6 * time.Millisecond, Compute: 10 * time.Millisecond}, sizing.Cores(1))
	require.NoError(t, err)
	require.Equal(t, 2, plan.Workers)
	require.InDelta(t, 100, plan.Throughput, 1e-9)
}

func TestBadInputIsAnErrorThatNamesIt(t *testing.T) {
	for want, opt := range map[string]sizing.Option{
		"cores is 0":            sizing.Cores(0),
		"cores is -1":           sizing.Cores(-1),
		"workers is more than":  sizing.Cores(math.MaxInt),
		"utilisation is 0":      sizing.Utilisation(0),
		"utilisation is NaN":    sizing.Utilisation(math.NaN()),
		"utilisation is +Inf":   sizing.Utilisation(math.Inf(1)),
		"utilisation is 1.5":    sizing.Utilisation(1.5),
		"downstream limit is 0": sizing.Downstream(0),
		"budget is -1s":         sizing.LatencyBudget(-time.Second),
		"less than the 100ms":   sizing.LatencyBudget(time.Millisecond),
		"a queue of":            sizing.LatencyBudget(math.MaxInt64),
	} {
		_, err := sizing.Blocking(query, opt)
		require.ErrorContains(t, err, want)
	}
	for want, task := range map[string]sizing.Task{
		"compute time is 0s": {Wait: 1},
		"wait time is 0s":    {Compute: 1},
		"wait time is -1ns":  {Wait: -1, Compute: 1},
		"overflows":          {Wait: math.MaxInt64, Compute: 1},
		"workers is more":    {Wait: time.Hour, Compute: 1},
	} {
		_, err := sizing.Blocking(task)
		require.ErrorContains(t, err, want)
	}
}

// A busy machine adds waiting, so only the bounds that load cannot break are checked.
func TestMeasureTellsWaitingFromComputing(t *testing.T) {
	if runtime.GOARCH == "wasm" {
		t.Skip("no CPU clock")
	}
	sleeping, err := sizing.Measure(t.Context(), 3, func(context.Context) error {
		spin(1 << 18)
		time.Sleep(30 * time.Millisecond)
		return nil
	})
	require.NoError(t, err)
	require.Greater(t, sleeping.Wait, sleeping.Compute)

	computing, err := sizing.Measure(t.Context(), 3, func(context.Context) error { spin(1 << 24); return nil })
	require.NoError(t, err)
	require.Greater(t, computing.Compute, sleeping.Compute)
}

var spun uint64

func spin(n int) {
	x := spun
	for range n {
		x = x*x + 1
	}
	spun = x
}

func TestMeasureStopsAtAnErrorOrCancellation(t *testing.T) {
	failure := errors.New("down")
	_, err := sizing.Measure(t.Context(), 5, func(context.Context) error { return failure })
	require.ErrorIs(t, err, failure)

	ctx, cancel := context.WithCancel(t.Context())
	_, err = sizing.Measure(ctx, math.MaxInt, func(context.Context) error { cancel(); return nil })
	require.ErrorIs(t, err, context.Canceled)

	_, err = sizing.Measure(t.Context(), 0, func(context.Context) error { return nil })
	require.ErrorContains(t, err, "samples is 0")
}
