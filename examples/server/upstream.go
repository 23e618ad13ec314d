package main

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/magpie/magpie/runtime/blocking"
)

var errNoSuchCurrency = errors.New("there is no such currency")

// rate asks the upstream service. Each try waits for the rate limit anew, and no
// place is held between tries. The key keeps one account to two calls at once.
func (s *service) rate(ctx context.Context, account, currency string) (float64, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = 10 * time.Millisecond
	return backoff.Retry(ctx, func() (float64, error) {
		rate, err := blocking.Call(ctx, s.upstream, func(ctx context.Context) (float64, error) {
			return s.fetchRate(ctx, currency)
		}, blocking.Key(account), blocking.Label("rate"), blocking.Timeout(5*time.Second))
		if errors.Is(err, errNoSuchCurrency) || errors.Is(err, blocking.ErrNotStarted) {
			return 0, backoff.Permanent(err) // retrying an overloaded pool would only add to its load
		}
		return rate, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(3))
}
