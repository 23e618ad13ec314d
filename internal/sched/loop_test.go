//go:build !explore

package sched

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestALoopCountsAsLongWhereverItsCostLies(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		const n = 32
		Complete(&Config{Pool: NewPool("", 1)}, func(w *Worker) {
			for costly := range n + 1 {
				For(w, n, 0, func(_ *Worker, lo, hi int) {
					if lo <= costly && costly < hi {
						time.Sleep(2 * longLoop)
					}
				})
				require.Equal(t, costly < n, w.lastLoopWasLong, "item %d is costly", costly)
			}
		})
	})
}

func TestAShortLoopCutsFinerAfterOneCostlyChunk(t *testing.T) {
	onALoneWorker(t, func(t *testing.T, w *Worker) {
		const n, cheap = 64, 9
		coarse := 0
		For(w, n, 0, func(_ *Worker, lo, hi int) {
			costly := max(0, hi-max(lo, cheap))
			time.Sleep(time.Duration(hi-lo)*100*time.Nanosecond + time.Duration(costly)*ChunkTime)
			if costly > 1 {
				coarse++
			}
		})
		require.Equal(t, 1, coarse)
	})
}
