package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/magpie/magpie/runtime/blocking"
)

const largestAmount = 1_000_000_000

var (
	errAmount = fmt.Errorf("amount must be from 1 to %d", largestAmount)
	errPayee  = errors.New("to must name an account")
)

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /accounts/{account}/entries", handler(s.postEntry))
	mux.Handle("POST /accounts/{account}/transfers", handler(s.postTransfer))
	mux.Handle("GET /accounts/{account}/entries", handler(s.getEntries))
	mux.Handle("GET /accounts/{account}/balance", handler(s.getBalance))
	mux.Handle("GET /report", handler(func(context.Context, *http.Request) (any, error) { return s.report.Load(), nil }))
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics, promhttp.HandlerOpts{}))
	return mux
}

// A handler returns an answer to be sent as JSON.
type handler func(context.Context, *http.Request) (any, error)

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	answer, err := h(ctx, r)
	switch {
	case err == nil:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // it fails only if the client has gone
	case errors.Is(err, blocking.ErrNotStarted):
		w.Header().Set("Retry-After", "1")
		http.Error(w, "busy", http.StatusServiceUnavailable)
	case errors.Is(err, errAmount), errors.Is(err, errPayee), errors.Is(err, errNoSuchCurrency):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case errors.Is(err, errOverdrawn):
		http.Error(w, err.Error(), http.StatusConflict)
	default:
		log.Printf("%s %q: %v", r.Method, r.URL.Path, err)
		http.Error(w, "failed", http.StatusInternalServerError)
	}
}

func amountOf(r *http.Request) (int64, error) {
	amount, err := strconv.ParseInt(r.FormValue("amount"), 10, 64)
	if err != nil || amount < 1 || amount > largestAmount {
		return 0, errAmount
	}
	return amount, nil
}

func (s *service) postEntry(ctx context.Context, r *http.Request) (any, error) {
	amount, err := amountOf(r)
	if err != nil {
		return nil, err
	}
	return "done", s.deposit(ctx, r.PathValue("account"), amount)
}

func (s *service) postTransfer(ctx context.Context, r *http.Request) (any, error) {
	amount, err := amountOf(r)
	if err != nil {
		return nil, err
	}
	if r.FormValue("to") == "" {
		return nil, errPayee
	}
	return "done", s.transfer(ctx, r.PathValue("account"), r.FormValue("to"), amount)
}

func (s *service) getEntries(ctx context.Context, r *http.Request) (any, error) {
	return s.column(ctx, forRequest, `SELECT amount FROM entries WHERE account = ? ORDER BY id`, r.PathValue("account"))
}

func (s *service) getBalance(ctx context.Context, r *http.Request) (any, error) {
	account, rate := r.PathValue("account"), 1.0
	balance, err := s.column(ctx, forRequest, selectBalance, account)
	if err != nil {
		return nil, err
	}
	if currency := r.FormValue("currency"); currency != "" {
		rate, err = s.rate(ctx, account, currency)
	}
	return rate * float64(balance[0]), err
}
