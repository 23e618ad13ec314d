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
