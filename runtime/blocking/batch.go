package blocking

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/magpie/magpie/internal/executor"
)

// BatchOption is a setting of a batch, such as [Limit], or a [TaskOption] for each of its tasks.
type BatchOption interface{ applyTo(*batchSettings) }

type batchSettings struct {
	task  taskSettings
	limit int
}

func (opt TaskOption) applyTo(s *batchSettings) { s.task = opt(s.task) }

type limit int

func (n limit) applyTo(s *batchSettings) { s.limit = int(n) }

// Limit is the most tasks that a batch has in the pool at once, running or
// waiting, which leaves the rest of the pool to others.
func Limit(n int) BatchOption { return limit(n) }

func batchSettingsOf(opts []BatchOption) (batchSettings, error) {
	s := batchSettings{limit: math.MaxInt}
	for _, opt := range opts {
		opt.applyTo(&s)
	}
	if s.limit < 1 {
		return s, fmt.Errorf("blocking: Limit is %d, must be at least 1", s.limit)
	}
	return s, nil
}

// ForEach runs f on the pool for each element of xs, and waits for them as one.
//
// The first task is admitted by the pool's policy. Each later one is submitted as
// the one before it starts, and takes no room in the queue, so the batch takes
// turns with the pool's other work as a [Key] does.
//
// The first error stops the batch and is returned: no further task starts, and
// running ones have their context cancelled, with the error as its cause. ForEach
// never returns while one of its tasks is running.
func ForEach[T any](ctx context.Context, p *Pool, xs []T, f func(ctx context.Context, i int, x T) error, opts ...BatchOption) error {
	if f == nil {
		return errNilTask
	}
	s, err := batchSettingsOf(opts)
	if err != nil {
		return err
	}
	var first firstError
	b := executor.Batch{
		N: len(xs), Limit: s.limit, Options: s.task,
		Item:   func(ctx context.Context, i int) error { return f(ctx, i, xs[i]) },
		Failed: func(_ int, err error) error { return first.keep(err) },
	}
	started, err := b.Run(ctx, p.exec())
	if err = cmp.Or(first.err, err); !started {
		return executor.NotStarted(err)
	}
	return err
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

// firstError keeps the first error, except that a real one replaces a context's.
type firstError struct {
	mu  sync.Mutex
	err error
}

// keep returns the error that it has kept.
func (e *firstError) keep(err error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.err == nil || errors.Is(e.err, context.Canceled) && !executor.IsContextError(err) {
		e.err = err
	}
	return e.err
}
