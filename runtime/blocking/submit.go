package blocking

import (
	"context"
	"errors"
	"time"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/internal/executor/outcome"
	"github.com/magpie/magpie/runtime/future"
)

var errNilTask = errors.New("blocking: task is nil")

// TaskOption is a setting of one task.
type TaskOption func(executor.Options) executor.Options

// Label names a task in errors, in what a shutdown hands back, and in profiles
// as the pprof label "magpie.task".
func Label(label string) TaskOption {
	return func(o executor.Options) executor.Options { o.Label = label; return o }
}

// Timeout ends the task's context d after its submission, so time in the queue
// counts. A task that is still queued then expires, and never starts.
func Timeout(d time.Duration) TaskOption {
	return func(o executor.Options) executor.Options { o.Timeout, o.Timed = d, true; return o }
}

func taskOptions(opts []TaskOption) (o executor.Options) {
	for _, opt := range opts {
		o = opt(o)
	}
	return o
}

// Go submits f and does not wait for it. If the pool is full it follows the
// policy; ctx ends a wait for room, and one that has ended already is an error.
//
// The task's context has ctx's values but not its cancellation, so accepted work
// outlives the request that submitted it.
func (p *Pool) Go(ctx context.Context, f func(context.Context), opts ...TaskOption) error {
	return p.submit(ctx, f, opts, executor.ByPolicy)
}

// TryGo is [Pool.Go], but returns [ErrFull] from a full pool whatever its policy.
func (p *Pool) TryGo(ctx context.Context, f func(context.Context), opts ...TaskOption) error {
	return p.submit(ctx, f, opts, executor.Try)
}

func (p *Pool) submit(ctx context.Context, f func(context.Context), opts []TaskOption, mode executor.Mode) error {
	if f == nil {
		return errNilTask
	}
	e := p.exec()
	return e.Submit(ctx, e.NewTask(ctx, f, taskOptions(opts)), mode)
}

// Submit submits f and returns a future for its result. The error is that of
// the submission, as for [Pool.Go].
//
// The task runs under ctx. If that ends while the task is queued, the task gives
// up its room at once and the future fails. Like an HTTP handler's, the task's
// context is cancelled once f has returned and the tasks submitted under it have
// ended, so finish with rows and response bodies inside f.
func Submit[R any](ctx context.Context, p *Pool, f func(context.Context) (R, error), opts ...TaskOption) (*future.Future[R], error) {
	if f == nil {
		return nil, errNilTask
	}
	cell, err := outcome.Start(ctx, p.exec(), f, taskOptions(opts))
	return (*future.Future[R])(cell), err
}

// Call is [Submit], then waits for the result or for ctx to end.
func Call[R any](ctx context.Context, p *Pool, f func(context.Context) (R, error), opts ...TaskOption) (R, error) {
	result, err := Submit(ctx, p, f, opts...)
	if err != nil {
		var zero R
		return zero, err
	}
	return result.Get(ctx)
}
