package forkjoin

import (
	"cmp"
	"context"
	"errors"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/internal/executor/outcome"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/runtime/future"
)

// Async starts f as a job and returns a future for what [Run] would return, with
// f's value if there is no error. A panic fails the future with a [*PanicError],
// and goes to the pool's error handler too.
//
// A pool of P workers runs at most P such jobs at once, and queues a bounded
// number. Past that Async waits for room, and returns an error if ctx ends first.
// A job whose ctx ends in the queue never starts.
//
// Inside a job, pass w.Context() to Async and to the future's Get, and the job's
// place is lent to the one it waits for. [In] is an error: a job cannot return
// before its parts do.
func Async[R any](ctx context.Context, f func(*Worker) (R, error), opts ...Option) (*future.Future[R], error) {
	o := configOf(opts)
	if o.In != nil {
		return nil, errors.New("forkjoin: Async starts a job of its own, so it cannot take In (use a Scope, or On)")
	}
	cell, err := outcome.Start(ctx, executor.Of(cmp.Or(o.Pool, sched.Default).Owner.(*compute.Pool)), func(ctx context.Context) (R, error) {
		sched.GrowStack()
		cfg := o
		if task, ok := ctx.(*executor.Task); ok { // it is not, once a shutdown has handed the job back
			cfg.OnBlock = task.Block
		}
		return invoke(ctx, cfg, f)
	}, executor.Options{})
	return (*future.Future[R])(cell), err
}
