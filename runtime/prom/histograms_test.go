package prom_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/prom"
)

func ExampleHistograms() {
	histograms := prom.NewHistograms()
	pool, _ := blocking.New(10, 100, blocking.Name("db"), blocking.Observer(histograms.Observe))
	registry := prometheus.NewRegistry()
	registry.MustRegister(prom.Blocking(pool), histograms)

	_ = pool.Go(context.Background(), func(context.Context) {}, blocking.Label("ping"))
	_ = pool.Shutdown(context.Background())
	fmt.Println(testutil.GatherAndCount(registry, "magpie_pool_task_queue_seconds", "magpie_pool_task_run_seconds"))
	// Output: 2 <nil>
}

func TestHistogramsShowTheTailThatAMeanHides(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := prom.NewHistograms(1)
		p, err := blocking.New(1, 3, blocking.Name("db"), blocking.Observer(h.Observe))
		require.NoError(t, err)
		for range 3 {
			require.NoError(t, p.Go(t.Context(), func(context.Context) { time.Sleep(time.Second) }, blocking.Label("read")))
		}
		_, err = blocking.Call(t.Context(), p, func(context.Context) (int, error) { return 0, io.EOF })
		require.ErrorIs(t, err, io.EOF)
		require.NoError(t, p.Shutdown(t.Context()))
		require.NoError(t, testutil.CollectAndCompare(h, strings.NewReader(`
# HELP magpie_pool_task_queue_seconds Time from a task's submission until it started, or was given up.
# TYPE magpie_pool_task_queue_seconds histogram
magpie_pool_task_queue_seconds_bucket{outcome="completed",pool="db",task="read",le="1"} 2
magpie_pool_task_queue_seconds_sum{outcome="completed",pool="db",task="read"} 3
magpie_pool_task_queue_seconds_count{outcome="completed",pool="db",task="read"} 3
magpie_pool_task_queue_seconds_bucket{outcome="failed",pool="db",task="",le="1"} 0
magpie_pool_task_queue_seconds_sum{outcome="failed",pool="db",task=""} 3
magpie_pool_task_queue_seconds_count{outcome="failed",pool="db",task=""} 1
`), "magpie_pool_task_queue_seconds"))
	})
}

func TestHistogramsSurviveEndlessAndMalformedLabels(t *testing.T) {
	h := prom.NewHistograms()
	for i := range 10 * prom.MaxTaskLabels {
		h.Observe(blocking.Observation{Pool: "\xff", Label: fmt.Sprint("\xfe\"\n", i)})
	}
	require.Equal(t, prom.MaxTaskLabels+1, testutil.CollectAndCount(h))
	require.Panics(t, func() { prom.NewHistograms(2, 1) })
}
