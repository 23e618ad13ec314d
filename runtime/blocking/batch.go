package blocking

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/internal/executor/ledger"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/runtime/compute"
)

// BatchOption is a setting of a batch, such as [Limit], or a [TaskOption] for each of its tasks.
type BatchOption interface{ applyTo(*batchSettings) }

type batchSettings struct {
	task                 taskSettings
	limit, window        int
	unordered, keepGoing bool
}

func (opt TaskOption) applyTo(s *batchSettings) { opt(&s.task) }

type batchOption func(*batchSettings)

func (opt batchOption) applyTo(s *batchSettings) { opt(s) }

// Limit is the most tasks that a batch has in the pool at once, running or
// waiting, which leaves the rest of the pool to others.
func Limit(n int) BatchOption { return batchOption(func(s *batchSettings) { s.limit = n }) }

// KeepGoing makes [ForEach] and [MapErr] run every item whatever the others do, and
// return a [*BatchError] if any fails. MapErr then returns its results as well, with
// the zero value for each item that failed. A stream yields each item's error in
// its place, and goes on.
func KeepGoing() BatchOption { return batchOption(func(s *batchSettings) { s.keepGoing = true }) }

// BatchError has the index and the error of each item that failed in a batch with
// [KeepGoing]. Those of the items that never ran match [ErrNotStarted].
type BatchError = compute.BatchError

func batchSettingsOf(opts []BatchOption) (batchSettings, error) {
	s := batchSettings{limit: math.MaxInt}
	for _, opt := range opts {
		opt.applyTo(&s)
	}
	if s.limit < 1 {
		return s, fmt.Errorf("blocking: Limit is %d, must be at least 1", s.limit)
	}
	if s.window < 0 {
		return s, fmt.Errorf("blocking: Window is %d, must not be negative", s.window)
	}
	return s, nil
}

// ForEach runs f on the pool for each element of xs, and waits for them as one.
//
// The first task is admitted by the pool's policy. Each later one is submitted as
// the one before it starts, and takes no room in the queue, so the batch takes
// turns with the pool's other work as a [Key] does.
//
// Without [KeepGoing], the first error stops the batch and is returned: no further
// task starts, and running ones have their context cancelled, with the error as its
// cause. ForEach never returns while one of its tasks is running.
func ForEach[T any](ctx context.Context, p *Pool, xs []T, f func(ctx context.Context, i int, x T) error, opts ...BatchOption) error {
	if f == nil {
		return errNilTask
	}
	s, err := batchSettingsOf(opts)
	if err != nil {
		return err
	}
	// A batch is not a stream over xs, because with a task for each item that takes
	// three to four times as long.
	b := &executor.Batch{
		N: len(xs), Limit: s.limit, Options: s.task,
		Item: func(ctx context.Context, i int) error { return f(ctx, i, xs[i]) },
	}
	run := untilError
	if s.keepGoing {
		run = keepGoing
	}
	started, err := run(ctx, p.exec(), b)
	if !started {
		return executor.NotStarted(err)
	}
	return executor.Started(err)
}

func untilError(ctx context.Context, e *executor.Executor, b *executor.Batch) (started bool, err error) {
	var first sched.FirstError
	b.Failed = func(_ int, _ bool, err error) error {
		if first.Get() == nil || !executor.IsContextError(err) { // one task's Timeout does not explain a cancellation
			first.Set(err)
		}
		return first.Get()
	}
	started, err = b.Run(ctx, e)
	return started, cmp.Or(first.Get(), err)
}

func keepGoing(ctx context.Context, e *executor.Executor, b *executor.Batch) (started bool, err error) {
	items, item := ledger.New(b.N), b.Item
	b.Item = func(ctx context.Context, i int) error {
		err := item(ctx, i)
		if err == nil {
			items.Note(i, nil)
		}
		return err
	}
	b.Failed = func(i int, ran bool, err error) error {
		if !ran {
			err = executor.NotStarted(err)
		}
		items.Note(i, err)
		return nil
	}
	started, err = b.Run(ctx, e)
	if failed := ledger.Failures[compute.ItemError](items, executor.NotStarted(err)); failed != nil {
		return started, &BatchError{Failed: failed}
	}
	return started, nil
}

// MapErr is [ForEach] with results, in the order of xs. After an error it returns
// none, unless it is to [KeepGoing].
func MapErr[T, U any](ctx context.Context, p *Pool, xs []T, f func(context.Context, T) (U, error), opts ...BatchOption) ([]U, error) {
	if f == nil {
		return nil, errNilTask
	}
	s, err := batchSettingsOf(opts)
	if err != nil {
		return nil, err
	}
	results := make([]U, len(xs))
	err = ForEach(ctx, p, xs, func(ctx context.Context, i int, x T) error {
		result, err := f(ctx, x)
		if err == nil {
			results[i] = result
		}
		return err
	}, opts...)
	if err != nil && !s.keepGoing {
		return nil, err
	}
	return results, err
}
