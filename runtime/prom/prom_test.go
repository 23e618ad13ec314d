package prom_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/forkjoin"
	magpie "github.com/magpie/magpie/runtime"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/prom"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func Example() {
	rt, err := magpie.New(magpie.BlockingPool("db", 10, 100))
	if err != nil {
		panic(err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(prom.Runtime(rt))
	http.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))

	pools, err := testutil.GatherAndCount(registry, "magpie_pool_queued")
	fmt.Println(pools, "pools", err)
	// Output: 3 pools <nil>
}

func scrape(t *testing.T, collectors ...prometheus.Collector) string {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collectors...)
	problems, err := testutil.GatherAndLint(registry)
	require.NoError(t, err)
	require.Empty(t, problems)

	server := httptest.NewServer(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

func TestScrapeShowsEveryPartOfARuntime(t *testing.T) {
	rt, err := magpie.New(magpie.BlockingPool("db", 2, 3))
	require.NoError(t, err)
	for range 9 {
		_ = rt.Blocking("db").TryGo(t.Context(), func(ctx context.Context) { <-ctx.Done() })
	}
	job, err := forkjoin.Async(t.Context(), func(*forkjoin.Worker) (int, error) { return 0, io.EOF }, forkjoin.On(rt.Compute()))
	require.NoError(t, err)
	_, err = job.Get(t.Context())
	require.Equal(t, io.EOF, err)
	_, err = rt.Scheduler().AtFixedRate(t.Context(), time.Hour, func(context.Context) error { return nil })
	require.NoError(t, err)

	page := scrape(t, prom.Runtime(rt))
	for _, line := range []string{
		`magpie_pool_active{kind="blocking",pool="db"} 2`,
		`magpie_pool_queued{kind="blocking",pool="db"} 3`,
		`magpie_pool_rejected_total{kind="blocking",pool="db"} 4`,
		`magpie_pool_submitted_total{kind="blocking",pool="db"} 5`,
		`magpie_pool_max_workers{kind="blocking",pool="default"} 64`,
		`magpie_pool_failed_total{kind="compute",pool="compute"} 1`,
		`magpie_compute_jobs_total{pool="compute"} 1`,
		`magpie_scheduler_entries 1`,
	} {
		require.Contains(t, page, line+"\n")
	}
	rt.Blocking("db").ShutdownNow()
	require.NoError(t, rt.Shutdown(t.Context()))
	require.Contains(t, scrape(t, prom.Runtime(rt)), `magpie_pool_handed_back_total{kind="blocking",pool="db"} 3`)
}

func TestPoolNamesStayTextAndMustDiffer(t *testing.T) {
	named := func(name string) prometheus.Collector {
		p, err := blocking.New(1, 0, blocking.Name(name))
		require.NoError(t, err)
		return prom.Blocking(p)
	}
	require.Contains(t, scrape(t, named("a"), named("b\"} 1\n")), `magpie_pool_queued{kind="blocking",pool="b\"} 1\n"} 0`)

	registry := prometheus.NewRegistry()
	require.NoError(t, registry.Register(named("a")))
	require.ErrorContains(t, registry.Register(named("a")), "duplicate")
	require.ErrorContains(t, registry.Register(named("\xff")), "UTF-8")
}
