package sizing_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/sizing"
)

const ms = time.Millisecond

// sleepyTree sleeps for a millisecond at each leaf and for inner at each other node.
type sleepyTree struct {
	depth int
	inner time.Duration
}

func (t sleepyTree) Compute(w *forkjoin.Worker) (none struct{}) {
	if t.depth == 0 {
		time.Sleep(ms)
		return none
	}
	time.Sleep(t.inner)
	t.depth--
	forkjoin.JoinTasks[struct{}](w, t, t)
	return none
}

func sleepyBush(w *forkjoin.Worker, depth int) {
	time.Sleep(ms)
	if depth > 0 {
		forkjoin.Each(w, sleepyBush, slices.Repeat([]int{depth - 1}, 6))
	}
}

func sleepyLoop(w *forkjoin.Worker, n int) {
	forkjoin.For(n, func(lo, hi int) { time.Sleep(time.Duration(hi-lo) * ms) }, forkjoin.In(w))
}

type knownProgram struct {
	run                func(*forkjoin.Worker)
	work, span, serial time.Duration
}

func (j knownProgram) task(w *forkjoin.Worker) error {
	j.run(w)
	return nil
}

var knownPrograms = map[string]knownProgram{
	"balanced tree":    {func(w *forkjoin.Worker) { sleepyTree{9, 0}.Compute(w) }, 512 * ms, ms, 0},
	"slow inner nodes": {func(w *forkjoin.Worker) { sleepyTree{8, 2 * ms}.Compute(w) }, (256 + 2*255) * ms, 17 * ms, 2 * ms},
	"six-way tree":     {func(w *forkjoin.Worker) { sleepyBush(w, 3) }, 259 * ms, 4 * ms, ms},
	"two loops":        {func(w *forkjoin.Worker) { sleepyLoop(w, 500); sleepyLoop(w, 300) }, 800 * ms, 2 * ms, 0},
	"serial start":     {func(w *forkjoin.Worker) { time.Sleep(100 * ms); sleepyLoop(w, 400) }, 500 * ms, 101 * ms, 100 * ms},
	"one long task": {func(w *forkjoin.Worker) {
		forkjoin.Do(w, func(w *forkjoin.Worker) { sleepyLoop(w, 300) }, func(*forkjoin.Worker) { time.Sleep(200 * ms) })
	}, 500 * ms, 200 * ms, 0},
	"tasks found on the way": {func(w *forkjoin.Worker) {
		_ = forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
			for range 50 {
				time.Sleep(ms)
				g.Go(w, func(w *forkjoin.Worker) error {
					time.Sleep(5 * ms)
					g.Go(w, func(*forkjoin.Worker) error { time.Sleep(15 * ms); return nil })
					return nil
				})
			}
			return nil
		})
	}, 50 * 21 * ms, 70 * ms, 0},
}

func TestPredictFindsKnownWorkAndSpan(t *testing.T) {
	for name, job := range knownPrograms {
		synctest.Test(t, func(t *testing.T) {
			p, err := sizing.Predict(t.Context(), job.task)
			require.NoError(t, err)
			require.Equal(t, []time.Duration{job.work, job.span, job.serial}, []time.Duration{p.Work, p.Span, p.Serial}, name)
			require.False(t, p.TooFine(), name)
		})
	}
}

func TestMeasuredSpeedupFallsInThePredictedRange(t *testing.T) {
	for name, job := range knownPrograms {
		synctest.Test(t, func(t *testing.T) {
			p, err := sizing.Predict(t.Context(), job.task)
			require.NoError(t, err)
			for _, workers := range []int{2, 3, 8, 21, 64} {
				pool, err := compute.New(compute.Workers(workers))
				require.NoError(t, err)
				start := time.Now()
				require.NoError(t, forkjoin.Run(t.Context(), job.task, forkjoin.On(pool)))
				measured := float64(job.work) / float64(time.Since(start))
				low, high := p.Speedup(workers)
				require.True(t, low <= measured && measured <= high, "%s on %d: %g is outside %g to %g", name, workers, measured, low, high)
				require.Less(t, high, 2.2*low, "%s on %d: the range says too little", name, workers)
			}
		})
	}
}

func TestPredictionSaysWhatHoldsAJobBack(t *testing.T) {
	var fine func(w *forkjoin.Worker, n int)
	fine = func(w *forkjoin.Worker, n int) {
		if n == 1 {
			time.Sleep(10 * time.Nanosecond)
		} else {
			forkjoin.Both(w, fine, n/2, n/2)
		}
	}
	for want, job := range map[string]knownProgram{
		"100ms runs outside every fork":  knownPrograms["serial start"],
		"one chain of tasks takes 200ms": knownPrograms["one long task"],
		"it never forks":                 {run: func(*forkjoin.Worker) { time.Sleep(ms) }},
		"tasks are too fine: 10ns":       {run: func(w *forkjoin.Worker) { fine(w, 1024) }},
	} {
		synctest.Test(t, func(t *testing.T) {
			p, err := sizing.Predict(t.Context(), job.task)
			require.NoError(t, err)
			require.Contains(t, p.String(), want)
			require.NotEqual(t, p.TooFine(), p.SerialDominates())
		})
	}
}

func TestPredictReturnsTheJobsError(t *testing.T) {
	boom := errors.New("boom")
	_, err := sizing.Predict(t.Context(), func(*forkjoin.Worker) error { return boom })
	require.Equal(t, boom, err)
}
