package forkjoin

import (
	"context"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/runtime/compute"
)

// Worker is a task's handle on its job. It is good only during the call that
// received it, and on that goroutine: a closure must use the Worker it is given,
// not that of the task around it. A fork, loop or Block on another goroutine panics.
type Worker struct{ _ sched.Worker }

// core and public convert between the two names of one worker.
func (w *Worker) core() *sched.Worker { return sched.Core(w) }
func public(w *sched.Worker) *Worker  { return sched.Public[Worker](w) }

// Context returns a context that has the values of the job's own, and ends when
// the job fails, is cancelled or returns.
func (w *Worker) Context() context.Context { return w.core().Context() }

// Err returns nil until the job has failed or been cancelled. Joins go on
// regardless, so a long task should ask. In an inner loop it is one load: once it
// has been asked a thousand times, it hears of a cancellation by a callback, which
// may run a moment after the cancel function returns.
func (w *Worker) Err() error { return w.core().Err() }

// Fail fails the job, unless err is nil. The first error is the one returned,
// except that context.Canceled gives way to any other.
func (w *Worker) Fail(err error) { w.core().Fail(err) }

// Block runs wait, which sleeps or does I/O, and meanwhile frees the worker's place
// for a spare helper. Any number of tasks may be blocked, but past 256 on a pool,
// spares start at only a few a millisecond. The task carries on as soon as wait
// returns, so the pool is over its size until a helper reaches its next range,
// task or fork.
func (w *Worker) Block(wait func()) { w.core().Block(wait) }

// PanicError is what a call panics with when one of its tasks has panicked. Its
// field Value holds what the task passed to panic, and Stack, a []byte, where
// that happened. It is an error that unwraps to Value, if Value is one.
//
// A recover in the middle of a job sees either the PanicError or, if the task
// ran on the same goroutine, the bare value.
type PanicError = compute.PanicError

// Run runs f as a job and waits for it. It returns the first error that f
// returned or a task passed to [Worker.Fail], or else, if ctx ended before the job
// did, an error that matches both ctx's error and its cause.
// If ctx has already ended, f does not run.
//
// With [In], the call has an error and a context of its own, and also ends when
// the job around it does.
func Run(ctx context.Context, f func(*Worker) error, opts ...Option) error {
	return runContext(ctx, opts, func(w *sched.Worker) error { return f(public(w)) })
}

// Invoke is [Run] for a function with a result. With an error it returns the zero
// value, never a partial result.
func Invoke[A, R any](ctx context.Context, f func(*Worker, A) R, arg A, opts ...Option) (R, error) {
	return invoke(ctx, configOf(opts), func(w *Worker) (R, error) { return f(w, arg), nil })
}

func invoke[R any](ctx context.Context, cfg sched.Config, f func(*Worker) (R, error)) (R, error) {
	var result, zero R
	err := sched.Run(ctx, &cfg, func(w *sched.Worker) (err error) {
		result, err = f(public(w))
		return err
	})
	if err != nil {
		return zero, err
	}
	return result, nil
}

func runContext(ctx context.Context, opts []Option, f func(*sched.Worker) error) error {
	cfg := configOf(opts)
	return sched.Run(ctx, &cfg, f)
}

// runLoop is for calls that take no context: they run to the end, cancelled or not.
func runLoop(opts []Option, f func(*sched.Worker)) {
	cfg := configOf(opts)
	sched.Complete(&cfg, f)
}

// run is runLoop for sort kernels, which would stop if they saw the job's error.
func run(opts []Option, f func(*sched.Worker)) {
	runLoop(opts, func(w *sched.Worker) { sched.Shield(w, f) })
}
