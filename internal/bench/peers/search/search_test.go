package search_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/peers/search"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEverySearchAgreesWithDynamicProgramming(t *testing.T) {
	for seed := range uint64(4) {
		for _, p := range []search.Problem{search.Knapsack(26, seed), search.Tour(10, seed)} {
			onMagpie := func() {
				require.NoError(t, forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error { p.OnMagpie(w); return nil }))
			}
			for _, run := range []func(){onMagpie, func() { p.OnGoroutines(3) }, p.Serially} {
				for _, enough := range []int64{math.MaxInt64, p.Optimum} {
					p.Record.Reset(enough)
					run()
					require.Equal(t, p.Optimum, p.Record.Best())
				}
			}
		}
	}
}
