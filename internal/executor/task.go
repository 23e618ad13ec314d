package executor

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

type state uint8

const (
	fresh state = iota
	lined
	queued
	ready
	running
	onCaller
	late // on its caller because the executor had closed
	over
)

// Task is one submission. It is also the context that its function receives,
// so a plain task costs one allocation, and the executor can tell from a
// context which task is calling.
type Task struct {
	prev, next *Task
	parent     context.Context
	exec       *Executor
	plain      func(context.Context) // nil if the task has Work
	details    *details              // may be nil for a plain task; fixed once the task is in a list
	scope      atomic.Pointer[scope] // made when first needed
	since      time.Duration         // when a timed task was accepted
	weight     uint8                 // how many tasks this one's timing stands for; 0 if not timed
	state      state                 // guarded by exec.mu, like the links and the timing
	credit     uint8                 // how many more tasks the inbox takes after this one; fixed once it is there
	bound      bool                  // the parent's cancellation applies
	finite     bool                  // the context ends when nothing holds it any more
}

// details is what a plain task on the fast path does without.
type details struct {
	watching
	work    Work
	label   string
	holder  *Task        // the task whose context this one holds open
	verdict chan verdict // where a submitter waits in line
	holds   atomic.Int32 // of a finite task: one for itself, one for each holder of its context
	lent    bool         // the submitter waits for the task to end
}

// Job is a task with all its details, to be embedded in the Work it runs.
type Job struct {
	Task
	own details
}

// Work is a task whose end somebody needs to hear of.
type Work interface {
	Run(ctx context.Context) error
	// Finish is called once for a task that was accepted, after its place is
	// free and the counters show it. It must not block or call user code.
	Finish(End)
}

// End says how a task ended.
type End struct {
	Err      error
	Started  bool
	Reported bool // the handler, or the caller of Abort, has been told
}

// Options are the settings of one task.
type Options struct {
	Label   string
	Timeout time.Duration // from now, if Timed
	Timed   bool
}

// NewTask returns a plain task, which keeps ctx's values but not its cancellation.
func (e *Executor) NewTask(ctx context.Context, f func(context.Context), o Options) *Task {
	ctx = shorten(ctx)
	if o == (Options{}) {
		return &Task{parent: ctx, exec: e, plain: f}
	}
	j := &Job{Task: Task{parent: ctx, exec: e, plain: f}}
	j.apply(o)
	return &j.Task
}

// maxAncestors is how many tasks a plain task's context may be directly stacked on.
const maxAncestors = 32

// shorten keeps tasks that submit each other for ever from growing a chain of
// contexts. A task adds no value of its own, so only the chance to borrow a place
// from a distant ancestor is lost.
func shorten(ctx context.Context) context.Context {
	root, ancestors := ctx, 0
	for t, ok := root.(*Task); ok; t, ok = root.(*Task) {
		root = t.parent
		ancestors++
	}
	if ancestors < maxAncestors {
		return ctx
	}
	return root
}

// Init prepares j to run work under ctx. It must then be submitted or discarded.
func (j *Job) Init(ctx context.Context, e *Executor, work Work, o Options) {
	j.parent, j.exec, j.bound = ctx, e, true
	j.own.work = work
	j.own.holder = hold(ctx)
	j.apply(o)
}

func (j *Job) apply(o Options) {
	j.details = &j.own
	j.own.label = o.Label
	j.finite = j.bound || o.Timed
	j.own.holds.Store(1)
	if o.Timed {
		timed, stop := context.WithTimeout(j.base(), o.Timeout)
		ctx, cancel := context.WithCancelCause(timed)
		j.scope.Store(&scope{ctx, func(cause error) { cancel(cause); stop() }})
	}
}

// Cancel ends the task's context, and frees its place if it is still queued.
func (t *Task) Cancel() {
	t.open().cancel(context.Canceled)
	t.Expire()
}

// Label returns the task's label, if it has one.
func (t *Task) Label() string {
	if t.details == nil {
		return ""
	}
	return t.details.label
}

func (t *Task) call(ctx context.Context) error {
	if t.plain != nil {
		t.plain(ctx)
		return nil
	}
	return t.details.work.Run(ctx)
}

// scope is the standard context behind a task. Most tasks never ask for Done,
// and so never pay for one.
type scope struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
}

var errReturned = errors.New("the task that was given this context has returned")

func (t *Task) base() context.Context {
	if t.bound {
		return t.parent
	}
	return context.WithoutCancel(t.parent)
}

func (t *Task) released() bool { return t.finite && t.details.holds.Load() == 0 }

// open returns the task's scope. It stores the scope and then reads holds, and
// Discard does the reverse, so one of the two cancels a released task's scope.
func (t *Task) open() *scope {
	s := t.scope.Load()
	if s == nil {
		ctx, cancel := context.WithCancelCause(t.base())
		if s = (&scope{ctx, cancel}); !t.scope.CompareAndSwap(nil, s) {
			cancel(nil)
			s = t.scope.Load()
		}
	}
	if t.released() {
		s.cancel(errReturned)
	}
	return s
}

// Done implements context.Context.
func (t *Task) Done() <-chan struct{} { return t.open().ctx.Done() }

// Err implements context.Context.
func (t *Task) Err() error {
	switch {
	case t.scope.Load() != nil || t.released():
		return t.open().ctx.Err()
	case !t.bound:
		return nil
	}
	if _, nested := t.parent.(*Task); nested {
		return t.open().ctx.Err() // or each call would walk the whole chain
	}
	return t.parent.Err()
}

// Deadline implements context.Context.
func (t *Task) Deadline() (time.Time, bool) {
	if s := t.scope.Load(); s != nil {
		return s.ctx.Deadline()
	}
	return t.base().Deadline()
}

// String keeps fmt from reading the fields that other goroutines write.
func (t *Task) String() string { return fmt.Sprintf("task of pool %q", t.exec.Name()) }

// anyTask is the context key of the nearest task. An *Executor or a *Family is
// the key of the nearest task that belongs to it.
type anyTask struct{}

// Value implements context.Context.
func (t *Task) Value(key any) any {
	switch key := key.(type) {
	case anyTask:
		return t
	case *Executor:
		if key == t.exec {
			return t
		}
	case *Family:
		if key == t.exec.family {
			return t
		}
	}
	if s := t.scope.Load(); s != nil {
		return s.ctx.Value(key)
	}
	return t.parent.Value(key)
}

func nearest(ctx context.Context, key any) *Task {
	t, _ := ctx.Value(key).(*Task)
	return t
}

// A context that follows a parent or a timer has to end, or they would go on
// remembering it. It ends once the task and all the work started under it are over.

func hold(ctx context.Context) *Task {
	t := nearest(ctx, anyTask{})
	for t != nil && t.finite {
		n := t.details.holds.Load()
		if n == 0 {
			break
		}
		if t.details.holds.CompareAndSwap(n, n+1) {
			return t
		}
	}
	return nil
}

// Hold keeps ctx from ending merely because the task it came from returns.
func Hold(ctx context.Context) (release func()) { return hold(ctx).Discard }

// Discard gives up a task that will not be submitted, or one hold on its context.
func (t *Task) Discard() {
	for t != nil && t.finite && t.details.holds.Add(-1) == 0 {
		if s := t.scope.Load(); s != nil {
			s.cancel(errReturned)
		}
		t = t.details.holder
	}
}

// ContextError returns ctx's error, with its cause if that says more.
func ContextError(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		return nil
	}
	cause := context.Cause(ctx)
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}

// IsContextError reports whether err says that a context has ended.
func IsContextError(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}
