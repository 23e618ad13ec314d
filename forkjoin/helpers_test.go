package forkjoin_test

import (
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/crashtest"
	"github.com/magpie/magpie/runtime/compute"
)

var errBoom = errors.New("boom")

func upTo(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

// readsUpTo yields the numbers below n, and then failure unless that is nil.
func readsUpTo(n int, failure error) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for i := range n {
			if !yield(i, nil) {
				return
			}
		}
		if failure != nil {
			yield(0, failure)
		}
	}
}

func poolOf(t testing.TB, workers int) *compute.Pool {
	p, err := compute.New(compute.Workers(workers))
	require.NoError(t, err)
	return p
}

func onPool(t testing.TB, workers int) forkjoin.Option { return forkjoin.On(poolOf(t, workers)) }

// atEachWidth runs test on a lone worker, on as many as there are cores, and on more.
func atEachWidth(t *testing.T, test func(t *testing.T, on forkjoin.Option)) {
	for _, workers := range []int{1, 2, 8} {
		t.Run(fmt.Sprintf("P=%d", workers), func(t *testing.T) { test(t, onPool(t, workers)) })
	}
}

func mustRun(t *testing.T, f func(*forkjoin.Worker), opts ...forkjoin.Option) {
	t.Helper()
	require.NoError(t, forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error {
		f(w)
		return nil
	}, opts...))
}

// rendezvous returns a function that waits until n goroutines have called it.
func rendezvous(n int) func() {
	var arrived atomic.Int64
	all := make(chan struct{})
	return func() {
		if arrived.Add(1) == int64(n) {
			close(all)
		}
		<-all
	}
}

func callHalf(w *forkjoin.Worker, f func(*forkjoin.Worker)) { f(w) }

// withThief joins two halves, and makes sure that the second is stolen.
func withThief(w *forkjoin.Worker, own, stolen func(*forkjoin.Worker)) {
	meet := rendezvous(2)
	forkjoin.Both(w, callHalf,
		func(w *forkjoin.Worker) { meet(); own(w) },
		func(w *forkjoin.Worker) { meet(); stolen(w) })
}

func doNothing(*forkjoin.Worker) {}

var panicOf = crashtest.PanicOf

var endsByGoexit = crashtest.EndsByGoexit

// A highWater tracks the most goroutines that were ever between enter and leave.
type highWater struct {
	mu        sync.Mutex
	now, most int
}

func (h *highWater) enter() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.now++
	h.most = max(h.most, h.now)
}

func (h *highWater) leave() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.now--
}

func requireAll(t *testing.T, counts []int, want int) {
	t.Helper()
	for i, got := range counts {
		if got != want {
			require.Equal(t, want, got, "index %d", i)
		}
	}
}

// within reports whether done is closed before a bubble's clock has to move.
func within(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(time.Hour):
		return false
	}
}
