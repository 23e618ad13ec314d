//go:build !explore

package sched

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAWorkerBetweenTasksRefusesAFork(t *testing.T) {
	onALoneWorker(t, func(t *testing.T, w *Worker) {
		descend(w, 2)
		defer w.switchCall(w.switchCall(noCall)) // as a helper does after each task
		require.PanicsWithValue(t, "forkjoin: Worker used outside the call that received it", func() { descend(w, 1) })
	})
}

func TestAWorkerGivesBackItsRingAfterADeepRecursion(t *testing.T) {
	onALoneWorker(t, func(t *testing.T, w *Worker) {
		descend(w, 1000)
		for w.frames.Next() == nil {
			descend(w, 1) // each moves on one slot
		}
		defer func(j *job, c *call) { w.job, w.call = j, c }(w.job, w.call)
		w.rest()
		require.Nil(t, w.frames.Next(), "the ring is still the one that held the frames")
	})
}
