// Server is an HTTP service that stays responsive under overload. Each request
// waits for a slow store on a blocking pool, then computes with forkjoin. When
// the pool is full the answer is a prompt 503, and Ctrl-C finishes every request
// that was accepted.
//
//	go run ./examples/server
//	curl 'http://127.0.0.1:8080/sum?n=100000'
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/runtime/blocking"
)

const (
	storeConnections = 8
	storeQueue       = 16
	maxReadings      = 1_000_000
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "address to listen on")
	flag.Parse()
	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("try http://%s/sum?n=100000", listener.Addr())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = serve(ctx, listener, slowStore)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// A store fetches n readings.
type store func(ctx context.Context, n int) ([]int32, error)

// slowStore stands in for a database that takes 20 ms to answer.
func slowStore(ctx context.Context, n int) ([]int32, error) {
	select {
	case <-time.After(20 * time.Millisecond):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	readings := make([]int32, n)
	for i := range readings {
		readings[i] = int32(i + 1)
	}
	return readings, nil
}

// serve answers requests until ctx ends, and then finishes those it has accepted.
func serve(ctx context.Context, listener net.Listener, fetch store) error {
	pool, err := blocking.New(storeConnections, storeQueue, blocking.Name("store"), blocking.FullPolicy(blocking.Reject))
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /sum", sumHandler(pool, fetch))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	// The server goes first, because its handlers still need the pool.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	return errors.Join(err, server.Shutdown(grace), pool.Shutdown(grace))
}

func sumHandler(pool *blocking.Pool, fetch store) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		n, err := strconv.Atoi(r.FormValue("n"))
		if err != nil || n < 0 || n > maxReadings {
			http.Error(w, fmt.Sprintf("n must be from 0 to %d", maxReadings), http.StatusBadRequest)
			return
		}
		readings, err := blocking.Call(r.Context(), pool, func(ctx context.Context) ([]int32, error) {
			return fetch(ctx, n)
		})
		switch {
		case errors.Is(err, blocking.ErrFull):
			w.Header().Set("Retry-After", "1")
			http.Error(w, "busy", http.StatusServiceUnavailable)
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadGateway)
		default:
			fmt.Fprintln(w, sum(readings))
		}
	}
}

func sum(readings []int32) int64 {
	return forkjoin.Reduce(len(readings), func(lo, hi int) (total int64) {
		for _, r := range readings[lo:hi] {
			total += int64(r)
		}
		return total
	}, func(a, b int64) int64 { return a + b })
}
