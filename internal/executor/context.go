package executor

import (
	"context"
	"fmt"
	"time"

	"github.com/magpie/magpie/internal/executor/lifetime"
)

// A task's context takes three things from its submitter's. Were it simply derived from that,
// a task that submits its successor would build an endless chain. So each has its own link:
//
//   - the values come from the nearest context that is not a task (values);
//   - the cancellation comes from that context too (follows), or from the lifetime of the
//     submitting task (above). A plain task has neither;
//   - the ancestors are a list from which finished tasks drop out (parent).

// taskKey is the context key of the nearest task.
type taskKey struct{}

func nearest(ctx context.Context) *Task {
	t, _ := ctx.Value(taskKey{}).(*Task)
	return t
}

// inherit makes t's context from ctx. If ctx adds no value to the task that it comes
// from, t skips it and takes that task's own values, so that no chain forms.
func (t *Task) inherit(ctx context.Context) {
	t.values, t.follows = ctx, !t.isPlain()
	parent := nearest(ctx)
	if parent == nil {
		return
	}
	t.parent.Store(parent)
	var alias context.Context = parent
	if set := parent.alias.Load(); set != nil {
		alias = *set
	}
	switch {
	case ctx == parent && t.follows:
		t.above = parent.openLifetime()
	case ctx == alias && t.follows:
		return // the alias may end before its task's context does, so t has to keep it
	case ctx != parent && ctx != alias && ctx != context.WithoutCancel(parent) && ctx != context.WithoutCancel(alias):
		return // it may add values
	}
	t.values, t.follows = parent.values, false
}

// SetAlias says that ctx is derived from t and adds no value to it, so a task that
// takes only values from ctx need not keep it.
func (t *Task) SetAlias(ctx context.Context) { t.alias.Store(&ctx) }

// Behind reports whether match holds for an unfinished task that ctx comes from, directly or through its ancestors.
func Behind(ctx context.Context, match func(*Task) bool) bool { return nearest(ctx).orAncestor(match) }

func (t *Task) orAncestor(match func(*Task) bool) bool {
	for ; t != nil; t = t.parent.Load() {
		if !t.finished.Load() && match(t) {
			return true
		}
	}
	return false
}

func (t *Task) newLifetime(deadline time.Time) *lifetime.Lifetime {
	switch {
	case t.follows:
		return lifetime.New(t.values, t.exec.cancellations, deadline)
	case t.above != nil:
		return t.above.Child(deadline)
	}
	return lifetime.New(context.Background(), t.exec.cancellations, deadline)
}

// openLifetime returns the task's lifetime. Most tasks never need one. It stores the
// lifetime and then reads finished, and Discard does the reverse, so one of the two
// finishes the lifetime of a finished task.
func (t *Task) openLifetime() *lifetime.Lifetime {
	if l := t.lifetime.Load(); l != nil {
		return l
	}
	l := t.newLifetime(time.Time{})
	if !t.lifetime.CompareAndSwap(nil, l) || t.finished.Load() {
		l.Finish(&t.finished)
	}
	return t.lifetime.Load()
}

// Discard says that t's function has returned or will never be called. Its
// context is not cancelled, and from now on Cancel does nothing.
func (t *Task) Discard() {
	t.finished.Store(true)
	for p := t.parent.Load(); p != nil && p.finished.Load(); {
		p = p.parent.Load()
		t.parent.Store(p)
	}
	if l := t.lifetime.Load(); l != nil {
		l.Finish(&t.finished)
	}
}

// Cancel ends the task's context with a cause, which may be nil, and frees its
// room if it is still queued.
func (t *Task) Cancel(cause error) {
	t.openLifetime().Cancel(cause)
	if !t.finished.Load() {
		t.Expire()
	}
}

// Ended reports whether the task's context has ended.
func (t *Task) Ended() bool {
	if l := t.lifetime.Load(); l != nil {
		return l.Ended()
	}
	return t.submitterEnded()
}

// NeverStarts reports whether the context of t, which has Work, ended in time to
// keep it from starting. Its Work may not have heard of that yet.
func (t *Task) NeverStarts() bool { return t.Ended() && !t.cleared.Load() }

func (t *Task) submitterEnded() bool {
	if t.follows {
		return t.values.Err() != nil
	}
	return t.above != nil && t.above.Ended()
}

// IsSubmittersEnd reports whether err says only that the context which t follows has ended.
func (t *Task) IsSubmittersEnd(err error) bool {
	if !t.submitterEnded() {
		return false
	}
	if t.follows {
		return saysOnly(err, t.values.Err(), context.Cause(t.values))
	}
	ended, cause := t.above.Reason()
	return saysOnly(err, ended, cause)
}

// Listen has listener told, on another goroutine, if the context of t ends. t has not
// started, and has one listener at a time.
func (t *Task) Listen(listener lifetime.Listener) {
	if t.options.Timed || t.above != nil {
		t.openLifetime().Listen(listener)
	} else if t.follows {
		t.watch = t.exec.expiries.Watch(t.values, listener)
	}
}

// StopListening undoes Listen.
func (t *Task) StopListening() {
	if t.watch != nil {
		t.watch.Stop()
		t.watch = nil
	} else if l := t.lifetime.Load(); l != nil {
		l.Listen(nil)
	}
}

// Done implements context.Context.
func (t *Task) Done() <-chan struct{} { return t.openLifetime().Done(&t.finished) }

// Err implements context.Context.
func (t *Task) Err() error {
	if !t.Ended() {
		return nil
	}
	return t.openLifetime().Err(&t.finished)
}

// Deadline implements context.Context.
func (t *Task) Deadline() (deadline time.Time, ok bool) {
	switch l := t.lifetime.Load(); {
	case l != nil:
		return l.Deadline()
	case t.follows:
		return t.values.Deadline()
	case t.above != nil:
		return t.above.Deadline()
	}
	return time.Time{}, false
}

// Value implements context.Context.
func (t *Task) Value(key any) any {
	if key == (taskKey{}) {
		return t
	}
	if l := t.lifetime.Load(); l != nil {
		if core := l.Core(key); core != nil {
			return core
		}
	}
	return t.values.Value(key)
}

// String keeps fmt from reading the fields that other goroutines write.
func (t *Task) String() string { return t.exec.describeTask() }

func (e *Executor) describeTask() string { return fmt.Sprintf("task of pool %q", e.Name()) }
