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
type TaskOption func(*taskSettings)

type taskSettings = executor.Options

// Label names a task in errors, in what a shutdown hands back, to an [Observer],
// and in profiles as the pprof label "magpie.task".
func Label(label string) TaskOption {
	return func(o *taskSettings) { o.Label = label }
}

// Timeout ends the task's context d after its submission, so time in the queue
// counts. A task that is still queued then expires, and never starts. After the
// task has returned, it remains the deadline of whatever uses that context.
func Timeout(d time.Duration) TaskOption {
	return func(o *taskSettings) { o.Timeout, o.Timed = d, true }
}

// Priority has a task start before waiting ones of a lower priority. The default is
// 0, and n may be negative. Low priorities do not starve: while higher ones keep
// coming, one start in 16 goes to the task that has waited longest for its turn.
func Priority(n int) TaskOption {
	return func(o *taskSettings) { o.Priority = n }
}

// Key puts a task in a sequence with the others of key k. They start in the order
// of their submission, whatever their priorities, and [PerKey] of them run at
// once. A failure skips none. Keys take turns with each other, with batches and
// with the tasks that have no key, and all share the one queue.
//
// A task that waits for another which needs its own key gets [ErrKeyWait].
func Key(k string) TaskOption {
	return func(o *taskSettings) { o.SetKey(k) }
}

// settingsOf returns nil for no options.
func settingsOf(opts []TaskOption) *taskSettings {
	if len(opts) == 0 {
		return nil
	}
	o := new(taskSettings)
	for _, opt := range opts {
		opt(o)
	}
	return o
}

// Go submits f and does not wait for it. If the pool is full it follows the
// policy; ctx ends a wait for room, and one that has ended already is an error.
//
// The task's context has ctx's values but not its cancellation, so accepted work
// outlives the request that submitted it. A task of this pool that would wait for
// room leaves f in line instead, so Go may return while the queue is still full.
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
	return executor.NotStarted(executor.Go(ctx, p.exec(), f, opts, mode))
}

// Submit submits f and returns a future for its result. The error is that of
// the submission, as for [Pool.Go].
//
// The task runs under ctx. If that ends while the task is queued, the task gives
// up its room at once and the future fails. What f returns or starts under its
// context stays usable for as long as ctx lives, and is cancelled with it.
func Submit[R any](ctx context.Context, p *Pool, f func(context.Context) (R, error), opts ...TaskOption) (*future.Future[R], error) {
	cell, err := start(ctx, p, f, opts, executor.ByPolicy)
	return outcome.Public[future.Future[R]](cell), err
}

func start[R any](ctx context.Context, p *Pool, f func(context.Context) (R, error), opts []TaskOption, mode executor.Mode) (*outcome.Cell[R], error) {
	if f == nil {
		return nil, errNilTask
	}
	cell, err := outcome.Start(ctx, p.exec(), f, settingsOf(opts), mode, true)
	return cell, executor.NotStarted(err)
}

// Call is [Submit], then waits for the result or for ctx to end.
func Call[R any](ctx context.Context, p *Pool, f func(context.Context) (R, error), opts ...TaskOption) (value R, err error) {
	result, err := start(ctx, p, f, opts, executor.Awaited)
	if err != nil {
		return value, err
	}
	value, err = result.Get(ctx)
	if errors.Is(err, ErrKeyWait) && result.Node().Withdraw() {
		err = executor.NotStarted(err)
	}
	return value, err
}

// Acquire takes a place for the caller's own goroutine, until it calls release.
// It is how a transaction or a cursor spans several statements. Use the resource
// directly meanwhile: a [Call] would need a second place.
//
// It waits in the queue, follows the policy and is counted like a task. A [Timeout]
// limits only the wait. A shutdown waits for the release, but cannot cancel the
// holder. release may be called twice, and from any goroutine. Every error matches
// [ErrNotStarted], and comes with a nil release.
func (p *Pool) Acquire(ctx context.Context, opts ...TaskOption) (release func(), err error) {
	release, err = p.exec().Acquire(ctx, settingsOf(opts))
	return release, executor.NotStarted(err)
}
