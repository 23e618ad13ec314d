//go:build !explore

package sched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestALoopCountsAsLongWhereverItsCostLies(t *testing.T) {
	onALoneWorker(t, func(t *testing.T, w *Worker) {
		const n = 32
		for costly := range n + 1 {
			For(w, n, 0, func(_ *Worker, lo, hi int) {
				if lo <= costly && costly < hi {
					time.Sleep(2 * longLoop)
				}
			})
			require.Equal(t, costly < n, w.lastLoopWasLong, "item %d is costly", costly)
		}
	})
}

func TestALoopCutsFinerAfterOneCostlyChunk(t *testing.T) {
	for _, c := range []struct {
		n, cheap  int
		cheapTime time.Duration
	}{{64, 9, 100 * time.Nanosecond}, {100_000, 99_000, 0}} {
		onALoneWorker(t, func(t *testing.T, w *Worker) {
			coarse := 0
			For(w, c.n, 0, func(_ *Worker, lo, hi int) {
				costly := max(0, hi-max(lo, c.cheap))
				time.Sleep(time.Duration(hi-lo)*c.cheapTime + time.Duration(costly)*ChunkTime)
				if costly > 1 {
					coarse++
				}
			})
			require.Equal(t, 1, coarse, "%d items", c.n)
		})
	}
}
