package stream_test

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errBoom = errors.New("boom")

type (
	mapper  = func(context.Context, int) (int, error)
	results = iter.Seq2[int, error]
)

type settings struct {
	ctx                  context.Context
	workers, window      int
	unordered, keepGoing bool
}

// A pool starts streams through the public calls of one of the two packages.
type pool string

var pools = []pool{"forkjoin", "blocking"}

func (s settings) context(t *testing.T) context.Context { return cmp.Or(s.ctx, t.Context()) }

func (s settings) forkjoin(t *testing.T) []forkjoin.Option {
	p, err := compute.New(compute.Workers(s.workers))
	require.NoError(t, err)
	opts := []forkjoin.Option{forkjoin.On(p), forkjoin.Window(s.window)}
	if s.unordered {
		opts = append(opts, forkjoin.Unordered())
	}
	if s.keepGoing {
		opts = append(opts, forkjoin.KeepGoing())
	}
	return opts
}

func (s settings) blocking(t *testing.T) (*blocking.Pool, []blocking.BatchOption) {
	p, err := blocking.New(s.workers, 0)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Shutdown(context.Background())) })
	opts := []blocking.BatchOption{blocking.Window(s.window)}
	if s.unordered {
		opts = append(opts, blocking.Unordered())
	}
	if s.keepGoing {
		opts = append(opts, blocking.KeepGoing())
	}
	return p, opts
}

func (p pool) seq(t *testing.T, s settings, seq iter.Seq[int], f mapper) results {
	if p == "forkjoin" {
		return forkjoin.Stream(s.context(t), seq, f, s.forkjoin(t)...)
	}
	on, opts := s.blocking(t)
	return blocking.Stream(s.context(t), on, seq, f, opts...)
}

func (p pool) channel(t *testing.T, s settings, ch <-chan int, f mapper) results {
	if p == "forkjoin" {
		return forkjoin.StreamChan(s.context(t), ch, f, s.forkjoin(t)...)
	}
	on, opts := s.blocking(t)
	return blocking.StreamChan(s.context(t), on, ch, f, opts...)
}

func (p pool) pairs(t *testing.T, s settings, earlier results, f mapper) results {
	next := func(ctx context.Context, i int, err error) (int, error) {
		if err != nil {
			return 0, err
		}
		return f(ctx, i)
	}
	if p == "forkjoin" {
		return forkjoin.Stream2(s.context(t), earlier, next, s.forkjoin(t)...)
	}
	on, opts := s.blocking(t)
	return blocking.Stream2(s.context(t), on, earlier, next, opts...)
}

func onBothPools(t *testing.T, test func(*testing.T, pool)) {
	for _, p := range pools {
		t.Run(string(p), func(t *testing.T) { test(t, p) })
	}
}

// inBubbles also fails a test that hangs, as a deadlock.
func inBubbles(t *testing.T, test func(*testing.T, pool)) {
	onBothPools(t, func(t *testing.T, p pool) { synctest.Test(t, func(t *testing.T) { test(t, p) }) })
}

func inChains(t *testing.T, test func(t *testing.T, first, second pool)) {
	onBothPools(t, func(t *testing.T, first pool) {
		inBubbles(t, func(t *testing.T, second pool) { test(t, first, second) })
	})
}

func upTo(n int) iter.Seq[int] { return slices.Values(numbers(n)) }

func numbers(n int) (all []int) {
	for i := range n {
		all = append(all, i)
	}
	return all
}

func sorted(xs []int) []int { return slices.Sorted(slices.Values(xs)) }

// counting yields 0, 1, 2 … without end, and counts them in read.
func counting(read *int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for *read = 1; yield(*read - 1); *read++ {
		}
	}
}

func filled(n int) <-chan int {
	ch := make(chan int, n)
	for i := range n {
		ch <- i
	}
	close(ch)
	return ch
}

func identity(_ context.Context, i int) (int, error) { return i, nil }

func sleeping(duration func(i int) time.Duration) mapper {
	return func(_ context.Context, i int) (int, error) {
		time.Sleep(duration(i))
		return i, nil
	}
}

func failingAt(bad int) mapper {
	return func(_ context.Context, i int) (int, error) {
		if i == bad {
			return 0, errBoom
		}
		return i, nil
	}
}

// stuckFrom makes the items from first on wait until they are cancelled.
func stuckFrom(first int) mapper {
	return func(ctx context.Context, i int) (int, error) {
		if i >= first {
			<-ctx.Done()
			return 0, ctx.Err()
		}
		return i, nil
	}
}

func drain(stream results) (got []int, errs []error) {
	for i, err := range stream {
		if err != nil {
			errs = append(errs, err)
		} else {
			got = append(got, i)
		}
	}
	return got, errs
}

func values(t *testing.T, stream results) []int {
	t.Helper()
	got, errs := drain(stream)
	require.Empty(t, errs)
	return got
}
