// Package future is a typed result that arrives later, and the ways to build on one.
//
// Futures come from [github.com/magpie/magpie/runtime/blocking.Submit],
// [github.com/magpie/magpie/forkjoin.Async] and [Promise]. [Then],
// [Compose], [Combine] and [Recover] run a function when their input is
// complete: on the default compute pool, or on the pool given with [On], and
// never on a timer's goroutine or on the one that completed the input. [All],
// [Any] and [Timeout] run no function and take no place in a pool.
//
// No failure is silent. An error that nobody has read by the time its future is
// garbage collected goes to the error handler of the pool it came from, or to
// log/slog if that has been shut down.
package future

import (
	"context"
	"errors"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/internal/executor/outcome"
)

// ErrGoexit is the error of a future whose task called [runtime.Goexit].
var ErrGoexit error

func init() { ErrGoexit = executor.ErrGoexit }

// Future is a result that is completed once. Its methods are safe for
// concurrent use, and any number of goroutines may read it.
type Future[R any] struct{ state outcome.Cell[R] }

// cell and public convert between the two names of one result. Both keep nil.
func (f *Future[R]) cell() *outcome.Cell[R] {
	if f == nil {
		return nil
	}
	return &f.state
}

func public[R any](c *outcome.Cell[R]) *Future[R] { return outcome.Public[Future[R]](c) }

// Get waits for the result. If ctx ends first it returns the context's error
// and the task carries on, unless it runs under that context too.
//
// Inside a pool's task, pass the task's context: its place is then lent to
// whichever queued tasks of that pool the result depends on.
func (f *Future[R]) Get(ctx context.Context) (R, error) { return f.cell().Get(ctx) }

// Done returns a channel that is closed once the future is complete. Unlike
// [Future.Get], waiting on it lends no place.
func (f *Future[R]) Done() <-chan struct{} { return f.cell().Node().Done() }

// Cancel cancels the task's context. A task that has not started never will,
// and its future fails with [context.Canceled]. One that is running decides for
// itself: the future completes when it returns, with what it returns. A future
// with no task of its own fails at once. On a complete future Cancel does nothing.
//
// Cancel does not reach the futures that this one was built from, since they may
// have other readers. To stop a whole graph, cancel its context.
func (f *Future[R]) Cancel() { f.cell().Node().Cancel() }

// State is how far a future has got.
type State int

// The states of a future. It leaves Pending once.
const (
	Pending   State = iota
	Succeeded       // complete, with no error
	Failed          // complete, with an error other than context.Canceled
	Cancelled       // complete, with context.Canceled
)

func (s State) String() string {
	if s < Pending || s > Cancelled {
		return "invalid"
	}
	return [...]string{"pending", "succeeded", "failed", "cancelled"}[s]
}

// State returns the state without waiting. It does not count as reading the error.
func (f *Future[R]) State() State {
	c := f.cell()
	switch {
	case !c.Node().IsComplete():
		return Pending
	case c.Node().Peek() == nil:
		return Succeeded
	case errors.Is(c.Node().Peek(), context.Canceled):
		return Cancelled
	}
	return Failed
}

// Promise is the writing end of a future that is completed by hand.
type Promise[R any] struct{ cell outcome.Cell[R] }

// NewPromise returns a promise whose future is pending.
func NewPromise[R any]() *Promise[R] { return new(Promise[R]) }

// Future returns the reading end.
func (p *Promise[R]) Future() *Future[R] { return public(&p.cell) }

// Complete gives the future its result, and reports whether this call was the
// one that did. It never blocks and runs no continuation itself.
func (p *Promise[R]) Complete(value R, err error) bool {
	listeners, settled := p.cell.Settle(outcome.Result[R]{Value: value, Err: err})
	outcome.Notify(listeners)
	return settled
}

// Completed returns a future that already has its result.
func Completed[R any](value R, err error) *Future[R] {
	p := NewPromise[R]()
	p.Complete(value, err)
	return p.Future()
}
