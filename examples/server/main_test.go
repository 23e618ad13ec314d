package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/time/rate"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func testConfig(t *testing.T) config {
	return config{database: filepath.Join(t.TempDir(), "a bank?.db"), reportCalendar: "@yearly", fetchRate: slowRate, ratesPerSecond: rate.Inf}
}

// A bank is a service that listens on the loopback address.
type bank struct {
	*service
	net.Listener
	closed    chan struct{} // once it has stopped listening
	interrupt func()
	wait      func() error
}

func (b *bank) Close() error {
	defer close(b.closed)
	return b.Listener.Close()
}

func startBank(t *testing.T, c config) *bank {
	s, err := newService(c)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, interrupt := context.WithCancel(t.Context())
	b := &bank{service: s, Listener: listener, closed: make(chan struct{}), interrupt: interrupt}
	served := make(chan error, 1)
	go func() { served <- s.serve(ctx, b) }()
	b.wait = sync.OnceValue(func() error { return <-served })
	t.Cleanup(func() { require.NoError(t, b.wait()) })
	return b
}

// Without keep-alives no connection is left idle to delay a shutdown.
var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func (b *bank) ask(method, path string, args ...any) string {
	request, err := http.NewRequest(method, "http://"+b.Addr().String()+fmt.Sprintf(path, args...), nil)
	if err != nil {
		return err.Error()
	}
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(body)))
}

const done = `200 "done"`

// stall takes every connection, as slow transactions would.
func (b *bank) stall(t *testing.T) (resume func()) {
	var releases []func()
	for range connections {
		release, err := b.store.Acquire(t.Context())
		require.NoError(t, err)
		t.Cleanup(release)
		releases = append(releases, release)
	}
	return func() {
		for _, release := range releases {
			release()
		}
	}
}

func TestTenfoldOverloadIsShedAndShutdownLosesNoAcceptedWrite(t *testing.T) {
	c := testConfig(t)
	b := startBank(t, c)
	resume := b.stall(t)
	answers := make(chan string, 10*databaseQueue)
	for i := range cap(answers) {
		go func() { answers <- b.ask("POST", "/accounts/%d/entries?amount=1", i%7) }()
	}
	for range 9 * databaseQueue {
		require.Equal(t, "503 busy", <-answers) // none of which can have waited for the database
	}
	require.Contains(t, b.ask("GET", "/metrics"), fmt.Sprintf(`magpie_pool_rejected_total{kind="blocking",pool="store"} %d`, 9*databaseQueue))

	b.interrupt()
	<-b.closed
	resume()
	for range databaseQueue {
		require.Equal(t, done, <-answers)
	}
	require.NoError(t, b.wait())
	entries, err := startBank(t, c).column(t.Context(), forRequest, `SELECT amount FROM entries`)
	require.NoError(t, err)
	require.Len(t, entries, databaseQueue)
}

func TestAnAccountsWritesKeepTheirOrder(t *testing.T) {
	b := startBank(t, testConfig(t))
	resume := b.stall(t)
	answers := make(chan string, databaseQueue)
	// Each transfer needs all of the deposit before it.
	for i := range 8 {
		path := []string{"/accounts/ann/entries?amount=%d", "/accounts/ann/transfers?to=bob&amount=%d"}[i%2]
		go func() { answers <- b.ask("POST", path, 1+i/2) }()
		require.Eventually(t, func() bool { return b.store.Stats().Queued == i+1 }, time.Minute, time.Millisecond)
	}
	resume()
	for range 8 {
		require.Equal(t, done, <-answers)
	}
	require.Equal(t, "200 [1,-1,2,-2,3,-3,4,-4]", b.ask("GET", "/accounts/ann/entries"))
	metrics := b.ask("GET", "/metrics")
	require.Contains(t, metrics, `magpie_pool_task_queue_seconds_count{outcome="completed",pool="store",task="transfer"} 4`)
	require.Contains(t, metrics, `magpie_pool_task_run_seconds_bucket{outcome="completed",pool="store",task="deposit",le="+Inf"} 4`)
}

func TestTransfersUnderOverloadNeitherMakeNorLoseMoney(t *testing.T) {
	const accounts, clients, each = 5, 3 * databaseQueue, 5
	b := startBank(t, testConfig(t))
	for account := range accounts {
		require.Equal(t, done, b.ask("POST", "/accounts/%d/entries?amount=10", account))
	}
	answers := make(chan string, clients*each)
	for c := range clients {
		go func() {
			for i := range each {
				answers <- b.ask("POST", "/accounts/%d/transfers?to=%d&amount=%d", c%accounts, i, 1+c%7)
			}
		}()
	}
	counts := map[string]int64{}
	for range cap(answers) {
		answer := <-answers
		require.Contains(t, []string{done, "503 busy", "409 " + errOverdrawn.Error()}, answer)
		counts[answer]++
	}
	require.Positive(t, counts[done])
	for query, want := range map[string]int64{
		`SELECT sum(amount) FROM entries`: 10 * accounts,
		`SELECT count(*) FROM entries`:    accounts + 2*counts[done],
		`SELECT count(*) FROM (SELECT sum(amount) AS balance FROM entries GROUP BY account) WHERE balance < 0`: 0,
	} {
		got, err := b.column(t.Context(), forRequest, query)
		require.NoError(t, err)
		require.Equal(t, []int64{want}, got, query)
	}
}

func TestBadRequestsAreNamed(t *testing.T) {
	b := startBank(t, testConfig(t))
	require.Equal(t, "400 amount must be from 1 to 1000000000", b.ask("POST", "/accounts/ann/entries?amount=-1"))
	require.Equal(t, "400 to must name an account", b.ask("POST", "/accounts/ann/transfers?amount=1"))
	require.Equal(t, "400 there is no such currency", b.ask("GET", "/accounts/ann/balance?currency=XYZ"))
	require.Equal(t, done, b.ask("POST", "/accounts/ann/entries?amount=30"))
	require.Equal(t, "200 15", b.ask("GET", "/accounts/ann/balance?currency=EUR"))
}

// inBubble runs a service that does not listen, on a clock that starts at midnight.
func inBubble(t *testing.T, c config, test func(*testing.T, *service)) {
	synctest.Test(t, func(t *testing.T) {
		s, err := newService(c)
		require.NoError(t, err)
		defer s.db.Close()
		test(t, s)
		require.NoError(t, s.runtime.Shutdown(t.Context()))
	})
}

func TestTheUpstreamIsRetriedWithinItsRateLimit(t *testing.T) {
	const requests, failures = 6, 2
	var calls atomic.Int64
	c := testConfig(t)
	c.ratesPerSecond = 10
	c.fetchRate = func(context.Context, string) (float64, error) {
		if calls.Add(1) <= failures {
			return 0, io.ErrUnexpectedEOF
		}
		return 2, nil
	}
	inBubble(t, c, func(t *testing.T, s *service) {
		start, errs := time.Now(), make(chan error)
		for i := range requests {
			go func() {
				_, err := s.rate(t.Context(), fmt.Sprint(i), "EUR")
				errs <- err
			}()
		}
		for range requests {
			require.NoError(t, <-errs)
		}
		require.EqualValues(t, requests+failures, calls.Load())
		require.InDelta(t, (requests+failures-1)*100*time.Millisecond, time.Since(start), float64(time.Millisecond))
	})
}

func TestTheReportFollowsItsCronSchedule(t *testing.T) {
	c := testConfig(t)
	c.reportCalendar = "CRON_TZ=UTC 30 2 * * *"
	inBubble(t, c, func(t *testing.T, s *service) {
		for i, amount := range []int64{70, 10, 40} {
			require.NoError(t, s.deposit(t.Context(), fmt.Sprint(i), amount))
		}
		time.Sleep(150*time.Minute - time.Second)
		require.Equal(t, &report{}, s.report.Load())
		time.Sleep(2 * time.Second)
		require.Equal(t, &report{Accounts: 3, Median: 40}, s.report.Load())
		time.Sleep(72 * time.Hour)
		require.EqualValues(t, 4, s.runtime.Scheduler().Stats().Runs)
	})
}
