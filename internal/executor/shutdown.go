package executor

import (
	"context"
	"fmt"
	"runtime"
)

// The shutdown protocol. Each step happens under the lock that admission takes,
// so a submission falls wholly before it or wholly after.
//
//  1. Close moves to draining. Idle workers are told to end, and busy ones end
//     when they find no task. Submitters who stand in line are sent to ask again.
//  2. While draining, only work that follows from accepted work is taken: a
//     submission whose context comes from a running task of this executor or of
//     its family, and a continuation that such a task added, or anyone before step 1.
//     A compute pool runs other submissions on their submitters, or in its annex
//     if they have none, and the steps below take no notice of those.
//  3. The executor is quiet when no goroutine of its own, no submitter running a
//     task and no errand is left. A task in any list implies such a goroutine,
//     and each delivers its last task's end before it leaves, so by then every
//     future is complete.
//  4. Drain waits for quiet and, in the same critical section, moves to stopped,
//     in which nothing is taken. A family is stopped only when all its members
//     are quiet at once, because a task of one may yet submit to another.
//  5. Abort moves to stopped at once. It empties the queue, hands those tasks to
//     its caller and cancels every task that has a place. It waits for nothing.
//  6. Shutdown is Drain and, if the context ends first, Abort. Called with the
//     context of a running task it does step 1 alone, since step 3 would wait
//     for the caller.
//
// The phase only moves forward, so any step may be repeated or raced.
type phase uint8

const (
	open phase = iota
	draining
	stopped
)

// Close stops intake, and does not wait.
func (e *Executor) Close() {
	e.lock()
	defer e.unlock()
	if e.phase == open {
		e.advance(draining)
	}
}

func (e *Executor) advance(to phase) {
	e.phase = to
	e.closed.Store(true)
	e.retire(func(*worker) bool { return true })
	if e.reaper != nil {
		e.reaper.Stop()
	}
	for t := e.line.head; t != nil; {
		next := t.next
		if t.details.verdict != nil {
			e.line.remove(t)
			t.state = fresh
			t.details.verdict <- askAgain
		}
		t = next
	}
}

// takesLate reports whether a closed executor takes a submission. It may
// release the lock for a while.
func (e *Executor) takesLate(ctx context.Context, mode Mode) bool {
	if e.config.CallerRunsWhenClosed && (mode == Timer || mode == Continuation) {
		return true // these have no caller to run on
	}
	if mode != Continuation {
		e.unlock()
		inside := e.insideFamily(ctx)
		e.lock()
		if !inside {
			return false
		}
	}
	return e.phase == draining
}

// ForContinuation says where and how to submit, later, a continuation that is being
// added now. One that an outsider adds after the close is new work.
func (e *Executor) ForContinuation(ctx context.Context) (*Executor, Mode) {
	if e.closed.Load() && !e.insideFamily(ctx) {
		return e.ForTimer(), Timer
	}
	return e, Continuation
}

// ForTimer returns the executor for new work that has no caller to run on.
func (e *Executor) ForTimer() *Executor {
	if e.annex != nil && e.closed.Load() {
		return e.annex
	}
	return e
}

func (e *Executor) insideFamily(ctx context.Context) bool {
	return e.Inside(ctx) || e.family != nil && e.family.Inside(ctx)
}

// Inside reports whether ctx comes from a task that e is running.
func (e *Executor) Inside(ctx context.Context) bool { return runningBehind(ctx, e) }

func runningBehind(ctx context.Context, key any) bool {
	for t := nearest(ctx, key); t != nil; t = nearest(t.parent, key) {
		t.exec.mu.Lock()
		state := t.state
		t.exec.unlock()
		if state == running || state == onCaller {
			return true
		}
	}
	return false
}

func (e *Executor) quiet() bool { return len(e.runners) == 0 && e.errands == 0 }

func (e *Executor) wakeDrainers() {
	if e.drainers != nil && e.quiet() {
		close(e.drainers)
		e.drainers = nil
	}
}

// Drain closes e and waits until it is quiet, or ctx ends.
func (e *Executor) Drain(ctx context.Context) error {
	e.Close()
	if e.Inside(ctx) {
		return ErrSelfWait
	}
	return drain(ctx, []*Executor{e})
}

// drain waits until all the executors are quiet at once, and stops them.
func drain(ctx context.Context, members []*Executor) error {
	for {
		quiet, busy := stopIfQuiet(members)
		if quiet == nil {
			return nil
		}
		switch {
		case ctx.Err() == nil:
			select {
			case <-quiet:
			case <-ctx.Done():
			}
		case busy:
			return ContextError(ctx)
		default:
			// Only workers on their way out are left, which is no reason to fail.
			runtime.Gosched()
		}
	}
}

// stopIfQuiet returns nil if it stopped the executors, and otherwise a channel
// to wait on before asking again. Only here are several locks held, and always
// in the family's order.
func stopIfQuiet(members []*Executor) (quiet <-chan struct{}, busy bool) {
	for _, e := range members {
		e.lock()
		defer e.unlock()
		if !e.quiet() {
			if e.drainers == nil {
				e.drainers = make(chan struct{})
			}
			quiet = e.drainers
			busy = busy || e.active+e.inPlace+e.errands > 0
		}
	}
	if quiet == nil {
		for _, e := range members {
			e.advance(stopped)
		}
	}
	return quiet, busy
}

// Abort stops e, cancels the tasks that have a place and returns the queued ones.
func (e *Executor) Abort() []Unstarted {
	e.lock()
	e.advance(stopped)
	e.counts.HandedBack += uint64(e.queue.len)
	e.counts.Rejected += uint64(e.line.len)
	accepted := e.queue.len
	var withdrawn, placed []*Task
	for _, l := range []*list{&e.queue, &e.line} {
		for t := l.pop(); t != nil; t = l.pop() {
			e.stopWaiting(t, over)
			withdrawn = append(withdrawn, t)
		}
	}
	for t := e.ready.head; t != nil; t = t.next {
		placed = append(placed, t)
	}
	for w := range e.runners {
		if w.task != nil {
			placed = append(placed, w.task)
		}
	}
	e.errands++
	e.unlock()
	defer e.endErrand()

	for _, t := range placed {
		t.open().cancel(ErrClosed)
	}
	var unstarted []Unstarted
	for i, t := range withdrawn {
		if i < accepted {
			unstarted = append(unstarted, Unstarted{e.Name(), t.Label(), context.WithoutCancel(t.parent), t.call})
		}
		t.deliver(End{Err: ErrClosed, Reported: i < accepted})
	}
	return unstarted
}

// Unstarted is a task that a shutdown took out of a queue.
type Unstarted struct {
	Pool    string
	Label   string
	Context context.Context // the submitter's values, without its cancellation
	// Run calls the task's function. Its future, if it has one, has already failed.
	Run func(context.Context) error
}

// ShutdownError is the error of a shutdown whose context ended first.
type ShutdownError struct {
	Unstarted []Unstarted
	Err       error // the context's
}

func (e *ShutdownError) Error() string {
	return fmt.Sprintf("blocking: shutdown cut short, running tasks cancelled and %d handed back: %v", len(e.Unstarted), e.Err)
}

func (e *ShutdownError) Unwrap() error { return e.Err }

// Shutdown drains e and, if ctx ends first, aborts it.
func (e *Executor) Shutdown(ctx context.Context) error {
	return abortIfLate(e.Drain(ctx), []*Executor{e})
}

func abortIfLate(drained error, members []*Executor) error {
	if drained == nil || drained == ErrSelfWait { //nolint:errorlint // a context's cause may wrap it
		return drained
	}
	late := &ShutdownError{Err: drained}
	for _, e := range members {
		late.Unstarted = append(late.Unstarted, e.Abort()...)
	}
	return late
}

// Family is a set of executors whose tasks call each other, and which shut down as one.
type Family struct{ members []*Executor }

// NewFamily joins executors that have had no task yet.
func NewFamily(members ...*Executor) *Family {
	f := &Family{members}
	for _, e := range members {
		e.family = f
		if e.config.CallerRunsWhenClosed {
			e.annex = New(e.config)
			e.annex.Close()
		}
	}
	return f
}

// Inside reports whether ctx comes from a task that a member is running.
func (f *Family) Inside(ctx context.Context) bool { return runningBehind(ctx, f) }

// Shutdown is Executor.Shutdown for all the members together.
func (f *Family) Shutdown(ctx context.Context) error {
	for _, e := range f.members {
		e.Close()
	}
	if f.Inside(ctx) {
		return ErrSelfWait
	}
	return abortIfLate(drain(ctx, f.members), f.members)
}
