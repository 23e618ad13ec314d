package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/robfig/cron/v3"
	"golang.org/x/time/rate"

	magpie "github.com/magpie/magpie/runtime"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/runtime/prom"
	"github.com/magpie/magpie/runtime/schedule"
)

const (
	connections    = 4
	databaseQueue  = 20
	requestTimeout = 20 * time.Second
)

type config struct {
	database       string // a file's name
	reportCalendar string
	fetchRate      func(ctx context.Context, currency string) (float64, error)
	ratesPerSecond rate.Limit
}

type service struct {
	config
	db              *sql.DB
	runtime         *magpie.Runtime
	store, upstream *blocking.Pool
	metrics         *prometheus.Registry
	report          atomic.Pointer[report]
}

func newService(c config) (*service, error) {
	calendar, err := cron.ParseStandard(c.reportCalendar)
	if err != nil {
		return nil, fmt.Errorf("the report's schedule: %w", err)
	}
	histograms := prom.NewHistograms()
	observed, rejecting := blocking.Observer(histograms.Observe), blocking.FullPolicy(blocking.Reject)
	rt, err := magpie.New(
		magpie.BlockingPool("store", connections, databaseQueue, observed, rejecting),
		magpie.BlockingPool("upstream", 8, 32, observed, rejecting,
			blocking.PerKey(2), blocking.RateLimit(rate.NewLimiter(c.ratesPerSecond, 1))),
		magpie.ComputePool(compute.Workers(max(1, runtime.GOMAXPROCS(0)-1))),
	)
	if err != nil {
		return nil, err
	}
	s := &service{config: c, runtime: rt, store: rt.Blocking("store"), upstream: rt.Blocking("upstream"), metrics: prometheus.NewRegistry()}
	s.metrics.MustRegister(histograms, prom.Runtime(rt))
	s.report.Store(new(report))
	if s.db, err = openDatabase(c.database); err != nil {
		return nil, err
	}
	_, err = rt.Scheduler().ByCalendar(context.Background(), calendar, s.makeReport, schedule.Label("report"))
	return s, err
}

// serve answers requests until ctx ends, finishes those it has accepted, and closes the service.
func (s *service) serve(ctx context.Context, listener net.Listener) (err error) {
	server := &http.Server{Handler: s.routes(), ReadHeaderTimeout: 5 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	// Handlers need the pools, and tasks need the database.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout+5*time.Second)
	defer cancel()
	return errors.Join(err, server.Shutdown(grace), s.runtime.Shutdown(grace), s.db.Close())
}
