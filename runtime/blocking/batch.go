package blocking

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/magpie/magpie/internal/executor"
)

// BatchOption is a setting of a batch: [Limit], or a [TaskOption] for each of its tasks.
type BatchOption interface{ applyTo(*batch) }

func (opt TaskOption) applyTo(b *batch) { b.options = opt(b.options) }

type limit int

func (n limit) applyTo(b *batch) { b.limit = int(n) }

// Limit is the most tasks that a batch has in the pool at once, running or
// queued, which leaves the rest of the pool to others.
func Limit(n int) BatchOption { return limit(n) }

// ForEach runs f on the pool for each element of xs, and waits for them as one.
//
// The first error stops the batch and is returned: no further task starts, and
// running ones have their context cancelled. A task that the pool rejects or
// drops is such an error, so give a large batch a [Limit] on a pool that does
// either. ForEach never returns while one of its tasks is running.
func ForEach[T any](ctx context.Context, p *Pool, xs []T, f func(ctx context.Context, i int, x T) error, opts ...BatchOption) error {
	if f == nil {
		return errNilTask
	}
	b := &batch{exec: p.exec(), limit: math.MaxInt, progress: make(chan struct{}, 1)}
	for _, opt := range opts {
		opt.applyTo(b)
	}
	if b.limit < 1 {
		return fmt.Errorf("blocking: Limit is %d, must be at least 1", b.limit)
	}
	b.call = func(ctx context.Context, i int) error { return f(ctx, i, xs[i]) }
	return b.run(ctx, len(xs))
}

// MapErr is [ForEach] with results, in the order of xs. After an error it returns none.
func MapErr[T, U any](ctx context.Context, p *Pool, xs []T, f func(context.Context, T) (U, error), opts ...BatchOption) ([]U, error) {
	if f == nil {
		return nil, errNilTask
	}
	results := make([]U, len(xs))
	err := ForEach(ctx, p, xs, func(ctx context.Context, i int, x T) (err error) {
		results[i], err = f(ctx, x)
		return err
	}, opts...)
	if err != nil {
		return nil, err
	}
	return results, nil
}

type batch struct {
	exec     *executor.Executor
	options  executor.Options
	limit    int
	call     func(ctx context.Context, i int) error
	cancel   context.CancelFunc
	progress chan struct{} // holds a token if a task has ended since the owner last looked

	pending atomic.Int64

	mu  sync.Mutex
	err error
}

func (b *batch) run(ctx context.Context, n int) error {
	ctx, b.cancel = context.WithCancel(ctx)
	defer b.cancel()
	// A task that runs a batch does nothing else meanwhile, so its worker is on offer throughout.
	waiter := executor.NewWaiter(ctx)
	defer b.waitUntilAtMost(0) // also if a task run by the caller calls Goexit
	for i := range n {
		b.waitUntilAtMost(b.limit - 1)
		m := &member{batch: b, index: i}
		m.Init(ctx, b.exec, m, b.options)
		b.pending.Add(1)
		if err := b.exec.Submit(ctx, &m.Task, executor.ByPolicy); err != nil {
			m.Finish(executor.End{Err: err})
			break
		}
		if waiter != nil {
			waiter.Offer(&m.Task)
		}
	}
	b.waitUntilAtMost(0)
	return b.err
}

func (b *batch) waitUntilAtMost(n int) {
	for b.pending.Load() > int64(n) {
		<-b.progress
	}
}

// fail keeps the first error, except that a real one replaces a context's.
func (b *batch) fail(err error) {
	b.mu.Lock()
	if b.err == nil || errors.Is(b.err, context.Canceled) && !executor.IsContextError(err) {
		b.err = err
	}
	b.mu.Unlock()
	b.cancel()
}

type member struct {
	executor.Job
	batch *batch
	index int
}

func (m *member) Run(ctx context.Context) error {
	returned := false
	// Stop the batch before this task's place can go to the next.
	defer func() {
		if !returned {
			m.batch.cancel()
		}
	}()
	err := m.batch.call(ctx, m.index)
	returned = true
	if err != nil {
		m.batch.fail(err)
	}
	return err
}

func (m *member) Finish(end executor.End) {
	b := m.batch
	if end.Err != nil {
		b.fail(end.Err)
	}
	b.pending.Add(-1)
	select {
	case b.progress <- struct{}{}:
	default:
	}
}
