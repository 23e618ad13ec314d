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
// place is lent to the one it waits for. That context ends with the job, so start
// a job that is to outlive this one under [context.WithoutCancel] of it, or under
// the outer context. [In] is an error: a job cannot return before its parts do.
func Async[R any](ctx context.Context, f func(*Worker) (R, error), opts ...Option) (*future.Future[R], error) {
	o := configOf(opts)
	if o.In != nil {
		return nil, errors.New("forkjoin: Async starts a job of its own, so it cannot take In (use a Scope, or On)")
	}
	exec := executor.Of(cmp.Or(o.Pool, sched.Default).Owner.(*compute.Pool))
	cell, err := outcome.Start(ctx, exec, func(ctx context.Context) (R, error) {
		sched.GrowStack()
		task, ok := ctx.(*executor.Task)
		if !ok { // a shutdown has handed the job back
			return invoke(ctx, o, f)
		}
		// f sees only w.Context, which ends with the job, so nothing is left to follow the task's.
		defer task.Cancel(nil)
		cfg := o
		cfg.OnBlock = task.FreePlace
		return invoke(ctx, cfg, func(w *Worker) (R, error) {
			task.SetAlias(w.Context())
			return f(w)
		})
	}, nil, executor.ByPolicy, false)
	return outcome.Public[future.Future[R]](cell), err
}
