package sched

import (
	"context"

	"github.com/magpie/magpie/internal/sched/shim"
)

// A call's states. It starts quiet or polling, and never leaves ended.
const (
	quiet   = iota // nothing has gone wrong, and whatever does will store ended
	polling        // nobody is told if its context ends, so Err has to ask the context
	ended          // it has failed or been cancelled
)

// A call holds the context and the first error of one Run. Tasks inherit it
// from the task that forked them.
type call struct {
	state     shim.Uint32
	ctx       context.Context
	nested    bool  // it is inside another call
	job       *job  // whose workers to rouse when it ends
	shielded  *call // the call that this one hides, and passes failures on to
	err       FirstError
	cancelled FirstError // the error and cause of ctx
	inherited FirstError // of the call that this one is inside
	polls     shim.Int64

	mu            shim.Mutex                   // taken before that of an inner call
	derived       shim.Pointer[derivedContext] // written under mu; made on first use
	inner         map[*call]struct{}           // under mu
	stopListening func() bool                  // under mu
}

type derivedContext struct {
	context.Context
	cancel context.CancelCauseFunc
}

// noCall is not quiet, so that Err on a worker without a call gets to complain.
var noCall = func() *call {
	c := new(call)
	c.state.Store(ended)
	return c
}()

// newCall uses reusable, if it is not nil, for a context that cannot end. The
// callback of one that can may run after the call is over.
func newCall(ctx context.Context, j *job, reusable *call) *call {
	if ctx.Done() == nil && reusable != nil {
		reusable.ctx, reusable.job = ctx, j
		return reusable
	}
	c := &call{ctx: ctx, job: j}
	if ctx.Done() != nil {
		c.state.Store(polling)
	}
	return c
}

// nest gives w a call of its own inside its current one, until leave is called.
func (w *Worker) nest(ctx context.Context) (leave func()) {
	outer, c := w.call, newCall(ctx, w.job, nil)
	c.nested, w.call = true, c
	outer.listen()
	outer.mu.Lock()
	if outer.inner == nil {
		outer.inner = map[*call]struct{}{}
	}
	outer.inner[c] = struct{}{}
	outer.mu.Unlock()
	c.inherit(outer.check())
	return func() {
		w.call = outer
		outer.mu.Lock()
		delete(outer.inner, c)
		outer.mu.Unlock()
		c.close()
	}
}

// close follows the last task of c.
func (c *call) close() {
	if c.stopListening != nil {
		c.stopListening()
	}
	if d := c.derived.Load(); d != nil {
		d.cancel(nil)
	}
}

// Err returns nil until w's call has failed or been cancelled.
func (w *Worker) Err() error { return w.unlessQuiet((*Worker).pollErr) }

// Quiet reports that Err would return nil, and that w will be [Roused] if that changes.
func Quiet(w *Worker) bool { return w.call.state.Load() == quiet }

// unlessQuiet takes its function as a parameter because the compiler counts a call
// of one as cheap, which lets Err be inlined.
func (w *Worker) unlessQuiet(f func(*Worker) error) error {
	if !Quiet(w) {
		return f(w)
	}
	return nil
}

func (w *Worker) pollErr() error {
	w.mustBeInCall()
	c := w.call
	err := c.check()
	if err == nil && c.polls.Add(1) == pollsBeforeListening {
		c.listen()
	}
	return err
}

// ErrNow is Err, but also sees a cancellation whose callback has yet to run.
func ErrNow(w *Worker) error { return w.call.check() }

// listen has the end of c's context reported, so that nobody need ask it.
func (c *call) listen() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state.Load() == polling {
		c.stopListening = context.AfterFunc(c.ctx, func() { _ = c.check() })
		c.state.CompareAndSwap(polling, quiet)
	}
}

func (c *call) check() error {
	err := c.cause()
	if err != nil && c.state.Load() != ended {
		c.end()
	}
	return err
}

func (c *call) cause() error {
	err := c.err.Get()
	if bare := c.ctx.Err(); bare != nil {
		if c.cancelled.Get() == nil {
			c.cancelled.Set(WithCause(bare, context.Cause(c.ctx)))
		}
		if ended := c.cancelled.Get(); err == bare || outranks(ended, err) { //nolint:errorlint // a wrapped one says more
			err = ended
		}
	}
	if outer := c.inherited.Get(); outer != nil && outranks(outer, err) {
		return outer
	}
	return err
}

// end passes c's cause on to its tasks, its context and the calls inside it.
func (c *call) end() {
	c.state.Store(ended)
	if c.job != nil {
		c.job.rouseAll()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.cause()
	if d := c.derived.Load(); d != nil && c.ctx.Err() == nil {
		d.cancel(err)
	}
	for inner := range c.inner {
		inner.inherit(err)
	}
}

func (c *call) inherit(err error) {
	if c.inherited.Set(err) {
		c.end()
	}
}

// Fail fails w's call, unless err is nil.
func (w *Worker) Fail(err error) {
	w.mustBeInCall()
	c := w.call
	for c.shielded != nil {
		c = c.shielded
	}
	if c.nested { // another goroutine cannot know which of the calls it means
		w.mustBeOwn()
	}
	if c.err.Set(err) {
		c.end()
	}
}

// Context returns a context that ends when w's call fails, is cancelled or returns.
func (w *Worker) Context() context.Context {
	w.mustBeInCall()
	c := w.call
	if d := c.derived.Load(); d != nil {
		return d.Context
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	d := c.derived.Load()
	if d == nil {
		d = new(derivedContext)
		d.Context, d.cancel = context.WithCancelCause(c.ctx)
		if err := c.cause(); err != nil {
			d.cancel(err)
		}
		c.derived.Store(d)
	}
	return d.Context
}
