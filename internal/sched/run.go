package sched

import (
	"context"
	"runtime/trace"
)

// Config says where and how a call runs.
type Config struct {
	Options
	Meter *Meter
	// Impatient has idle helpers end at once, for a job whose work comes in drips.
	Impatient bool
	// OnBlock frees the place that an Async job holds in its executor. Its result takes
	// the place back once no task of the job is inside Block. Neither may wait.
	OnBlock func() (retake func())
}

// Run calls f with a worker, and returns the call's first error. A panic comes
// out as a *PanicError.
func Run(ctx context.Context, cfg *Config, f func(*Worker) error) (err error) {
	if err := ctx.Err(); err != nil {
		return WithCause(err, context.Cause(ctx))
	}
	guard(func() {
		Enter(ctx, cfg, func(w *Worker) {
			if cfg.In != nil {
				defer w.nest(ctx)()
			}
			if err = w.call.check(); err == nil {
				w.Fail(f(w))
				err = w.call.check()
			}
		})
	})
	return err
}

// Complete is Run for work that has no context and no error.
func Complete(cfg *Config, f func(*Worker)) {
	guard(func() { Enter(context.Background(), cfg, f) })
}

// Shield calls f with w.Err held at nil, for work that polls it but must finish
// even if the job around it fails.
func Shield(w *Worker, f func(*Worker)) {
	shielded := w.call
	w.call = &call{ctx: context.WithoutCancel(shielded.ctx), shielded: shielded}
	defer func() { w.call = shielded }()
	f(w)
}

// Enter calls f with cfg.In, or with the first worker of a new job. It leaves
// panics as they are.
func Enter(ctx context.Context, cfg *Config, f func(*Worker)) {
	if in := cfg.In; in != nil {
		if in.mustBeOwn(); cfg.Limit > 0 && cfg.Limit < in.Width() && in.meter == nil {
			enterNarrower(in, cfg.Limit, f)
		} else {
			f(in)
		}
		return
	}
	if trace.IsEnabled() {
		defer trace.StartRegion(ctx, "magpie.job").End()
	}
	w := startJob(ctx, cfg)
	defer w.job.finish()
	f(w)
}
