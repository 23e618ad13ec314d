package sched

import (
	"context"
	"errors"
	"runtime/trace"

	"github.com/magpie/magpie/internal/shim"
	timeline "github.com/magpie/magpie/internal/trace"
)

// Config says where and how a call runs.
type Config struct {
	Pool     *Pool   // nil is the default pool
	In       *Worker // if set, the call is part of this worker's job, and the other fields are unused
	Recorder *timeline.Recorder
	Meter    *Meter
	// OnBlock is called as a task enters Block, and its result as the task leaves.
	OnBlock func() (resume func())
}

// A call holds the context and the first error of one Run. Tasks inherit it
// from the task that forked them.
type call struct {
	ctx      context.Context
	outer    *call     // its end ends this call too
	shielded *call     // the call that this one hides, and passes failures on to
	watched  shim.Bool // Err has more to do than return nil
	err      firstError

	mu      shim.Mutex
	derived shim.Pointer[derivedContext] // written under mu; made on first use
}

type derivedContext struct {
	context.Context
	cancel context.CancelCauseFunc
	detach func() bool
}

// Run calls f with a worker, and returns the call's first error. A panic comes
// out as a *PanicError.
func Run(ctx context.Context, cfg *Config, f func(*Worker) error) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	guard(func() {
		Enter(ctx, cfg, func(w *Worker) {
			if cfg.In != nil {
				defer w.nest(ctx, w.call)()
			}
			if err = w.Err(); err == nil {
				w.Fail(f(w))
				err = w.Err()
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
	if cfg.In != nil {
		cfg.In.mustBeInCall()
		f(cfg.In)
		return
	}
	if trace.IsEnabled() {
		defer trace.StartRegion(ctx, "magpie.job").End()
	}
	j := startJob(ctx, cfg)
	defer j.finish()
	f(j.root)
}

func (w *Worker) nest(ctx context.Context, outer *call) (leave func()) {
	c := new(call)
	c.begin(ctx, outer)
	w.call = c
	return func() {
		w.call = outer
		c.end()
	}
}

func (c *call) begin(ctx context.Context, outer *call) {
	c.ctx, c.outer = ctx, outer
	if outer != nil || ctx.Done() != nil {
		c.watched.Store(true)
	}
}

func (c *call) end() {
	if d := c.derived.Load(); d != nil {
		if d.detach != nil {
			d.detach()
		}
		d.cancel(nil)
	}
}

// noCall is watched, so that Err on a worker without a call gets to complain.
var noCall = func() *call {
	c := new(call)
	c.watched.Store(true)
	return c
}()

// Err returns nil until w's call has failed or been cancelled.
func (w *Worker) Err() error { return w.ifWatched((*Worker).lookForErr) }

// ifWatched takes its function as a parameter because the compiler counts a call
// of one as cheap, which lets Err be inlined.
func (w *Worker) ifWatched(f func(*Worker) error) error {
	if w.call.watched.Load() {
		return f(w)
	}
	return nil
}

func (w *Worker) lookForErr() error {
	if c := w.call; c.outer == nil && c.err.get() == nil && c != noCall {
		return c.ctx.Err()
	}
	w.mustBeInCall()
	return w.call.check()
}

func (c *call) check() (first error) {
	for ; c != nil; c = c.outer {
		err := c.err.get()
		if err == nil {
			err = c.ctx.Err()
		}
		if err != nil && outranks(err, first) {
			first = err
		}
	}
	return first
}

// Fail fails w's call, unless err is nil.
func (w *Worker) Fail(err error) {
	w.mustBeInCall()
	if err == nil {
		return
	}
	c := w.call
	for c.shielded != nil {
		c = c.shielded
	}
	c.err.set(err)
	c.watched.Store(true)
	if d := c.derived.Load(); d != nil {
		d.cancel(err)
	}
}

// Context returns a context that ends when w's call fails, is cancelled or returns.
func (w *Worker) Context() context.Context {
	w.mustBeInCall()
	return w.call.context()
}

func (c *call) context() context.Context {
	if d := c.derived.Load(); d != nil {
		return d.Context
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if d := c.derived.Load(); d != nil {
		return d.Context
	}
	d := new(derivedContext)
	d.Context, d.cancel = context.WithCancelCause(c.ctx)
	if c.outer != nil {
		outer := c.outer.context()
		d.detach = context.AfterFunc(outer, func() { d.cancel(context.Cause(outer)) })
	}
	// Fail stores its error and then looks for the context; this does the reverse.
	c.derived.Store(d)
	if err := c.err.get(); err != nil {
		d.cancel(err)
	}
	return d.Context
}

// firstError keeps the first error it is given, except that a cancellation,
// which is usually the effect of some failure, gives way to that failure.
type firstError struct{ kept shim.Pointer[error] }

func (e *firstError) get() error {
	if kept := e.kept.Load(); kept != nil {
		return *kept
	}
	return nil
}

func (e *firstError) set(err error) {
	for {
		kept := e.kept.Load()
		if kept != nil && !outranks(err, *kept) || e.kept.CompareAndSwap(kept, &err) {
			return
		}
	}
}

func outranks(err, earlier error) bool {
	return earlier == nil || errors.Is(earlier, context.Canceled) && !errors.Is(err, context.Canceled)
}
