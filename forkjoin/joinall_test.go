package forkjoin_test

import (
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
)

// cut appends two to six pieces of v to pieces.
func (v visit) cut(pieces []visit) []visit {
	n := min(len(v), 2+len(v)%5)
	for i := range n {
		pieces = append(pieces, v[i*len(v)/n:(i+1)*len(v)/n])
	}
	return pieces
}

func visitByEach(w *forkjoin.Worker, v visit) {
	if len(v) == 1 {
		v[0]++
		return
	}
	var pieces [6]visit
	forkjoin.Each(w, visitByEach, v.cut(pieces[:0]))
}

func visitByJoinAll(w *forkjoin.Worker, v visit) int {
	if len(v) == 1 {
		v[0]++
		return 1
	}
	var pieces [6]visit
	return forkjoin.JoinAll(w, visitByJoinAll, v.cut(pieces[:0]), plus)
}

// The tree is large enough to be calm in places, and to stop being so in the middle of a node.
func TestJoinAllCombinesFromTheLeftWhateverTheTiming(t *testing.T) {
	lopsided := func(a, b int) int { return 31*a + b }
	var serial func(v visit) int
	serial = func(v visit) int {
		if len(v) == 1 {
			return v[0]
		}
		pieces := v.cut(nil)
		total := serial(pieces[0])
		for _, piece := range pieces[1:] {
			total = lopsided(total, serial(piece))
		}
		return total
	}
	var parallel func(*forkjoin.Worker, visit) int
	parallel = func(w *forkjoin.Worker, v visit) int {
		if len(v) == 1 {
			return v[0]
		}
		return forkjoin.JoinAll(w, parallel, v.cut(nil), lopsided)
	}
	v := visit(slices.Collect(upTo(100_000)))
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		got, err := forkjoin.Invoke(t.Context(), parallel, v, on)
		require.NoError(t, err)
		require.Equal(t, serial(v), got)
	})
}

func TestJoinAllOfFewOrManyCombinesOnlyItsResults(t *testing.T) {
	name := func(_ *forkjoin.Worker, i int) string { return strconv.Itoa(i) }
	comma := func(a, b string) string { return a + "," + b }
	mustRun(t, func(w *forkjoin.Worker) {
		for n, want := range []string{"", "0", "0,1", "0,1,2"} {
			require.Equal(t, want, forkjoin.JoinAll(w, name, slices.Collect(upTo(n)), comma))
		}
		echo := func(_ *forkjoin.Worker, i int) int { return i }
		for _, n := range []int{1000, 3} {
			require.Equal(t, n*(n-1)/2, forkjoin.JoinAll(w, echo, slices.Collect(upTo(n)), plus))
		}
	}, onPool(t, 3))
}

func TestEachStartsItsCallsFromTheFront(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, n = 4, 20
		start, turns := time.Now(), make([]int, n)
		mustRun(t, func(w *forkjoin.Worker) {
			forkjoin.Each(w, func(_ *forkjoin.Worker, i int) {
				turns[i] = int(time.Since(start) / time.Second)
				time.Sleep(time.Second)
			}, slices.Collect(upTo(n)))
		}, onPool(t, workers))
		for i, turn := range turns {
			require.Equal(t, i/workers, turn, "call %d", i)
		}
	})
}

func TestACalmEachOffersItsRemainingCallsOnceAPlaceIsFreed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		on, release, meet := onPool(t, 2), make(chan struct{}), rendezvous(2)
		wait := func(*forkjoin.Worker) { <-release }
		go mustRun(t, func(w *forkjoin.Worker) { withThief(w, wait, wait) }, on)
		synctest.Wait()

		free := func(*forkjoin.Worker) { close(release); synctest.Wait() }
		arrive := func(*forkjoin.Worker) { meet() }
		mustRun(t, below(8, func(w *forkjoin.Worker) {
			fib(w, 20) // alone, and so calm by its end
			forkjoin.Each(w, callHalf, []func(*forkjoin.Worker){free, arrive, arrive})
		}), on)
	})
}
