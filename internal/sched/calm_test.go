//go:build !explore

package sched

import (
	"math"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

// descend makes n nested forks, as forkjoin.Join would, and returns how many it published.
func descend(w *Worker, n int) int {
	if n == 0 || Calm(w) {
		return 0
	}
	published, _ := Join(w, descend, n-1, 0)
	return published + 1
}

// A bubble's clock stands still, so every fork is quick.
func onALoneWorker(t *testing.T, f func(*testing.T, *Worker)) {
	synctest.Test(t, func(t *testing.T) {
		Complete(&Config{Options: Options{Pool: NewPool("", 1)}}, func(w *Worker) { f(t, w) })
	})
}

// bushy makes the forks of a tree, and returns how many it published.
func bushy(w *Worker, depth int) int {
	if depth == 0 || Calm(w) {
		return 0
	}
	a, b := Join(w, bushy, depth-1, depth-1)
	return a + b + 1
}

func TestARecursionAfterACalmOneGetsNewCredit(t *testing.T) {
	onALoneWorker(t, func(t *testing.T, w *Worker) {
		for range 3 {
			require.Less(t, bushy(w, 12), 4*fullCredit, "of 4,095 forks")
			require.Equal(t, 31, bushy(w, 5))
		}
	})
}

func TestASpineNeverGoesCalm(t *testing.T) {
	onALoneWorker(t, func(t *testing.T, w *Worker) { require.Equal(t, 10_000, descend(w, 10_000)) })
}

func TestACalmWorkerKeepsAReserveThatFollowsTheWidth(t *testing.T) {
	for width, reserve := range map[int]int{1: 2, 2: 2, 3: 3, 64: 4} {
		synctest.Test(t, func(t *testing.T) {
			pool := NewPool("", width)
			pool.Close()
			fewestWaiting := math.MaxInt
			var tree func(*Worker, int) int
			tree = func(w *Worker, depth int) int {
				switch {
				case depth == 0:
				case Calm(w):
					fewestWaiting = min(fewestWaiting, w.frames.Len())
				default:
					Join(w, tree, depth-1, depth-1)
				}
				return 0
			}
			Complete(&Config{Options: Options{Pool: pool}}, func(w *Worker) { tree(w, 16) })
			require.Equal(t, reserve, fewestWaiting, "width %d", width)
		})
	}
}
