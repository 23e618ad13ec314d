package schedule

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/magpie/magpie/internal/executor"
)

// Entry is a scheduled task.
type Entry struct {
	scheduler *Scheduler
	exec      *executor.Executor
	f         func(context.Context) error
	label     string
	period    time.Duration // 0 for a task that runs once
	fixedRate bool
	calendar  *calendar      // nil unless the entry runs by one
	ctx       *executor.Task // of its runs; its Owner is the scheduler
	done      chan struct{}
	err       error // set before done is closed

	// Guarded by scheduler.mu. An entry is either waiting for its timer or busy.
	// Whoever makes it busy must set the timer again or end the entry, so runs
	// cannot overlap and it ends once.
	timer     *time.Timer
	due       time.Time
	busy      bool
	stopped   error // why there will be no further run
	cancelled bool  // by Cancel, whose caller needs no report
}

// Cancel stops the entry and cancels the context of a run that is under way. It
// does not wait, and on an entry that has ended it does nothing.
func (e *Entry) Cancel() {
	e.scheduler.mu.Lock()
	e.cancelled = true
	e.scheduler.mu.Unlock()
	e.ctx.Cancel(nil)
	e.stop(context.Canceled)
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
	f     func(context.Context) error
	entry *Entry
}

// Run reports its own failure, so that the pool's shutdown waits for the report.
func (r *run) Run(ctx context.Context) error {
	e, err := r.entry, r.f(ctx)
	if e != nil && e.isFailure(err) {
		e.exec.Report(e.label, err)
	}
	return err
}

func (r *run) Finish(end executor.End) {
	e := r.entry
	if r.entry = nil; end.Started {
		r.f = nil // the task lives on as a context for as long as anything keeps that
		e.afterRun(end)
	} else {
		go e.afterRun(end) // it may call the error handler
	}
}

// isFailure reports whether err says more than that the entry's context has ended.
func (e *Entry) isFailure(err error) bool {
	return err != nil && (!e.ctx.Ended() || !executor.IsContextError(err) && !errors.Is(context.Cause(e.ctx), err))
}

func (e *Entry) onTimer() {
	if e.calendar == nil || e.consultCalendar() {
		e.dispatch()
	}
}

func (e *Entry) dispatch() {
	e.scheduler.mu.Lock()
	taken := e.busy
	e.busy = true
	e.scheduler.mu.Unlock()
	if taken {
		return
	}
	r, exec := &run{f: e.f, entry: e}, e.exec.ForTimer()
	r.Init(e.ctx, exec, r, &executor.Options{Label: e.label})
	if err := exec.Submit(e.ctx, &r.Task, executor.Timer); err != nil {
		e.afterRun(executor.End{Err: err})
	}
}

func (e *Entry) afterRun(end executor.End) {
	s := e.scheduler
	failed := e.isFailure(end.Err)
	interrupted := end.Err != nil && !failed
	defer func() {
		s.mu.Lock()
		if end.Started {
			s.stats.Runs++
		}
		if failed {
			s.stats.Failures++
		}
		if e.stopped == nil && !end.Started && (interrupted || errors.Is(end.Err, executor.ErrClosed)) {
			e.stopped = end.Err
		}
		again := e.period > 0 && e.stopped == nil
		reason := e.stopped
		if again {
			e.busy = false
			e.timer.Reset(e.untilNext())
		}
		s.mu.Unlock()
		if e.period == 0 {
			e.end(end.Err)
		} else if !again {
			e.end(reason)
		}
	}()
	switch {
	case end.Started:
	case failed && !end.Reported:
		e.exec.Report(e.label, end.Err)
	case interrupted:
		e.reportNeverRan(end.Err)
	}
}

// untilNext needs the scheduler's lock.
func (e *Entry) untilNext() time.Duration {
	if e.calendar != nil {
		return 0 // the timer asks the calendar, which is user code
	}
	if !e.fixedRate {
		return e.period
	}
	now := time.Now()
	missed := max(now.Sub(e.due)-1, 0) / e.period // a start that is due right now is not missed
	e.scheduler.stats.Skipped += uint64(missed)
	e.due = e.due.Add(missed * e.period).Add(e.period)
	return e.due.Sub(now)
}

// stop ends the entry now if it is waiting for its timer, and otherwise after its run.
func (e *Entry) stop(reason error) {
	e.scheduler.mu.Lock()
	if e.stopped == nil {
		e.stopped = reason
	}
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
	expected := e.cancelled || e.period > 0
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
