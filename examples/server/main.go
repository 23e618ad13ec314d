// Server is a small bank, as an HTTP service that stays responsive under overload.
// docs/services.md explains each of its parts.
//
//	cd examples/server && go run .
//	curl -X POST 'http://127.0.0.1:8080/accounts/ann/entries?amount=500'
//	curl -X POST 'http://127.0.0.1:8080/accounts/ann/transfers?to=bob&amount=200'
//	curl 'http://127.0.0.1:8080/accounts/ann/entries'
//	curl 'http://127.0.0.1:8080/accounts/ann/balance?currency=EUR'
//	curl 'http://127.0.0.1:8080/report'
//	curl 'http://127.0.0.1:8080/metrics'
//
// When a pool is full the answer is a prompt 503, and Ctrl-C finishes every request
// that was accepted. It has no authentication, so keep it on the loopback address.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "address to listen on")
	c := config{fetchRate: slowRate, ratesPerSecond: 20}
	flag.StringVar(&c.database, "db", "bank.db", "the SQLite `file`")
	flag.StringVar(&c.reportCalendar, "report", "* * * * *", "when to make the report, as a cron `schedule`")
	flag.Parse()
	if err := run(*addr, c); err != nil {
		log.Fatal(err)
	}
}

func run(addr string, c config) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	defer listener.Close()
	s, err := newService(c)
	if err != nil {
		return err
	}
	log.Printf("listening on http://%s", listener.Addr())
	return s.serve(ctx, listener)
}

// slowRate stands in for another service, which takes 20 ms to give an exchange rate.
func slowRate(ctx context.Context, currency string) (float64, error) {
	select {
	case <-time.After(20 * time.Millisecond):
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	rate, known := map[string]float64{"EUR": 0.5, "GBP": 0.25}[currency]
	if !known {
		return 0, errNoSuchCurrency
	}
	return rate, nil
}
