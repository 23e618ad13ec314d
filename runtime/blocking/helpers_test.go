package blocking_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/future"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errBoom = errors.New("boom")

// fixture is a pool, what its handler has heard, and a gate for its tasks to wait at.
type fixture struct {
	*blocking.Pool
	t       *testing.T
	reports *pooltest.Reports
	gate    chan struct{}
	open    func()
}

// newFixture's cleanup opens the gate, shuts the pool down and checks that the counters add up.
func newFixture(t *testing.T, workers, queue int, opts ...blocking.Option) *fixture {
	f := &fixture{t: t, reports: new(pooltest.Reports), gate: make(chan struct{})}
	f.open = sync.OnceFunc(func() { close(f.gate) })
	var err error
	f.Pool, err = blocking.New(workers, queue, append([]blocking.Option{blocking.ErrorHandler(f.reports.Add)}, opts...)...)
	require.NoError(t, err)
	t.Cleanup(func() {
		f.open()
		require.NoError(t, f.Shutdown(context.Background()))
		pooltest.RequireAtRest(t, f.Stats())
	})
	return f
}

// inBubble runs test with a fixture, on a fake clock.
func inBubble(t *testing.T, workers, queue int, test func(*testing.T, *fixture), opts ...blocking.Option) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newFixture(t, workers, queue, opts...)) })
}

func (f *fixture) waitAtGate(context.Context) { <-f.gate }

// fill submits n tasks that wait at the gate.
func (f *fixture) fill(n int) {
	f.t.Helper()
	for range n {
		require.NoError(f.t, f.TryGo(context.Background(), f.waitAtGate))
	}
}

func (f *fixture) submit(ctx context.Context, task func(context.Context) (int, error), opts ...blocking.TaskOption) *future.Future[int] {
	f.t.Helper()
	result, err := blocking.Submit(ctx, f.Pool, task, opts...)
	require.NoError(f.t, err)
	return result
}

func (f *fixture) mustGo(task func(context.Context), opts ...blocking.TaskOption) {
	f.t.Helper()
	require.NoError(f.t, f.Go(context.Background(), task, opts...))
}

func nothing(context.Context) {}

func one(context.Context) (int, error) { return 1, nil }

func untilCancelled(ctx context.Context) (int, error) {
	<-ctx.Done()
	return 0, context.Cause(ctx)
}

func errorOf(f *future.Future[int]) error {
	_, err := f.Get(context.Background())
	return err
}

type key struct{}
