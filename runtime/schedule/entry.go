package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/executor"
)

// Entry is a scheduled task.
type Entry struct {
	scheduler *Scheduler
	exec      *executor.Executor
	f         func(context.Context) error
	label     string
	// untilNext gives the time from the end of a run to the next firing of the timer, under
	// scheduler.mu. It is nil for a task that runs once.
	untilNext func() time.Duration
	calendar  *calendar      // nil unless the entry runs by one
	ctx       *executor.Task // of its runs; its Owner is the scheduler
	done      chan struct{}
	err       error // set before done is closed

	// Guarded by scheduler.mu. An entry is either waiting for its timer or busy.
	// Whoever makes it busy must set the timer again or end the entry, so runs
	// cannot overlap and it ends once.
	timer     *time.Timer
	due       time.Time // the latest start of a fixed rate
	busy      bool
	current   *run  // in a pool, or on its way there
	stopped   error // why there will be no further run
	cancelled bool  // by Cancel, whose caller needs no report
}

// Cancel stops the entry and cancels the context of a run that is under way. It
// does not wait, and on an entry that has ended it does nothing.
func (e *Entry) Cancel() {
	e.scheduler.mu.Lock()
	e.cancelled = true
	e.scheduler.mu.Unlock()
	e.stop(context.Canceled)
	e.interrupt(nil)
}

// interrupt cancels the run that a stopped entry has under way. The entry's own
// context is left alone, since what earlier runs left behind may still use that.
func (e *Entry) interrupt(cause error) {
	e.scheduler.mu.Lock()
	r := e.current
	e.scheduler.mu.Unlock()
	if r != nil {
		r.interrupted.Store(true)
		r.Cancel(cause)
	}
}

// Done returns a channel that is closed when the entry has no run under way and will have no other.
func (e *Entry) Done() <-chan struct{} { return e.done }

// Err is nil until [Entry.Done] is closed. Then it is the error of a single run,
// or why the entry ended: its context's error, or that of a closed scheduler or pool.
func (e *Entry) Err() error {
	if !e.ended() {
		return nil
	}
	return e.err
}

func (e *Entry) ended() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

// start needs the scheduler's lock.
func (e *Entry) start(ctx context.Context, delay time.Duration) {
	e.ctx = e.exec.NewGroup(ctx, e.scheduler)
	e.ctx.Listen((*contextListener)(e))
	e.done = make(chan struct{})
	e.due = time.Now().Add(delay)
	e.timer = time.AfterFunc(delay, e.onTimer)
}

// contextListener is an entry as the listener to its own context.
type contextListener Entry

func (l *contextListener) ContextEnded() {
	go (*Entry)(l).stop(executor.ContextError(l.ctx)) // it may call the error handler
}

// run is one turn of an entry in its pool.
type run struct {
	executor.Detailed
	f           func(context.Context) error
	entry       *Entry
	interrupted atomic.Bool
}

// Run reports its own failure, so that the pool's shutdown waits for the report.
func (r *run) Run(ctx context.Context) error {
	e, err := r.entry, r.f(ctx)
	if e != nil && e.isFailure(r, err) {
		e.exec.Report(e.label, err)
	}
	return err
}

func (r *run) Finish(end executor.End) {
	e := r.entry
	if r.entry = nil; end.Started {
		r.f = nil // the task lives on as a context for as long as anything keeps that
		e.afterRun(r, end)
	} else {
		go e.afterRun(r, end) // it may call the error handler
	}
}

// isFailure reports whether err says more than that r was interrupted, or that the entry's context has ended.
func (e *Entry) isFailure(r *run, err error) bool {
	if err == nil {
		return false
	}
	cutShort := r.interrupted.Load() || e.ctx.Ended()
	return !cutShort || !executor.IsContextError(err) && !errors.Is(context.Cause(&r.Task), err)
}

// onTimer submits a run, unless the entry has been stopped or its calendar says to wait.
func (e *Entry) onTimer() {
	if e.calendar != nil && !e.consultCalendar() {
		return
	}
	e.scheduler.mu.Lock()
	if e.busy {
		e.scheduler.mu.Unlock()
		return
	}
	r, exec := &run{f: e.f, entry: e}, e.exec.ForTimer()
	r.Init(e.ctx, exec, r, &executor.Options{Label: e.label})
	e.busy, e.current = true, r
	e.scheduler.mu.Unlock()
	if err := exec.Submit(&r.Task, &r.Task, executor.Timer); err != nil {
		e.afterRun(r, executor.End{Err: err})
	}
}

func (e *Entry) afterRun(r *run, end executor.End) {
	failed := e.isFailure(r, end.Err)
	defer e.repeatOrEnd(end, failed) // also if the error handler does not return
	switch {
	case end.Started: // Run has reported it
	case failed && !end.Reported:
		e.exec.Report(e.label, end.Err)
	case !failed && end.Err != nil:
		e.reportNeverRan(end.Err)
	}
}

// repeatOrEnd counts a run that has ended, and sets the timer again or ends the entry.
func (e *Entry) repeatOrEnd(end executor.End, failed bool) {
	s := e.scheduler
	s.mu.Lock()
	e.current = nil
	if failed {
		s.stats.Failures++
	}
	if end.Started {
		s.stats.Runs++
	} else if !failed || errors.Is(end.Err, executor.ErrClosed) {
		e.stopped = cmp.Or(e.stopped, end.Err)
	}
	reason := e.stopped
	if e.untilNext != nil && reason == nil {
		e.busy = false
		e.timer.Reset(e.untilNext())
	}
	s.mu.Unlock()
	if e.untilNext == nil {
		e.end(end.Err)
	} else if reason != nil {
		e.end(reason)
	}
}

// untilNextStart is untilNext for a fixed rate. It skips the starts that have passed.
func (e *Entry) untilNextStart(period time.Duration) time.Duration {
	now := time.Now()
	missed := max(now.Sub(e.due)-1, 0) / period // a start that is due right now is not missed
	e.scheduler.stats.Skipped += uint64(missed)
	e.due = e.due.Add(missed * period).Add(period)
	return e.due.Sub(now)
}

// stop ends the entry now if it is waiting for its timer, and otherwise after its run.
func (e *Entry) stop(reason error) {
	e.scheduler.mu.Lock()
	e.stopped = cmp.Or(e.stopped, reason)
	taken := e.busy
	e.busy = true
	e.timer.Stop()
	e.scheduler.mu.Unlock()
	if !taken {
		defer e.end(reason)
		e.reportNeverRan(reason)
	}
}

// reportNeverRan keeps a task that was to run once from being lost in silence. The
// end of its submitter's own context is news only to a handler, and is not logged.
func (e *Entry) reportNeverRan(reason error) {
	e.scheduler.mu.Lock()
	expected := e.cancelled || e.untilNext != nil
	e.scheduler.mu.Unlock()
	if !expected && (e.exec.HasHandler() || !e.ctx.IsSubmittersEnd(reason)) {
		e.exec.Report(e.label, fmt.Errorf("schedule: task never ran: %w", reason))
	}
}

func (e *Entry) end(err error) {
	e.scheduler.mu.Lock()
	defer e.scheduler.mu.Unlock()
	e.ctx.StopListening()
	e.ctx.Discard()
	delete(e.scheduler.entries, e)
	e.f, e.err = nil, err
	close(e.done)
}
