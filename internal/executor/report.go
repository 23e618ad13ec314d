package executor

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"weak"

	"github.com/magpie/magpie/internal/executor/lifetime"
	"github.com/magpie/magpie/internal/sched"
)

// NewTaskError makes what a handler receives. Package blocking replaces it, so
// that the type is declared where users can read its documentation.
var NewTaskError = func(pool, label string, err error) error {
	return fmt.Errorf("%s%w", Where(pool, label), err)
}

// Where is the start of a failure's message.
func Where(pool, label string) string {
	switch {
	case pool == "":
		return ""
	case label == "":
		return fmt.Sprintf("pool %q: ", pool)
	}
	return fmt.Sprintf("pool %q, task %q: ", pool, label)
}

// HasHandler reports whether e's failures go somewhere other than the log.
func (e *Executor) HasHandler() bool { return e.config.Handler != nil }

// Report gives the handler a failure that nobody else will see. A shutdown waits
// for the handler, and after one has succeeded the failure is logged instead.
func (e *Executor) Report(label string, err error) {
	e.reporter.handle(NewTaskError(e.Name(), label, err))
}

func (e *Executor) handle(failure error) {
	e.mu.Lock()
	if e.drained || !e.HasHandler() {
		e.mu.Unlock()
		logFailure(failure)
		return
	}
	e.errands++
	e.mu.Unlock()
	defer e.endErrand()
	defer logPanic("error handler", failure)
	e.config.Handler(failure)
}

func logFailure(err error) { slog.Error("magpie: task failed", "error", err) }

// logPanic is deferred around a call of the user's handler or observer.
func logPanic(callback string, about error) {
	if r := recover(); r != nil {
		slog.Error("magpie: "+callback+" panicked", "panic", r, "error", about)
	}
}

// abnormalEnd is the error of a task that did not return, given what recover did.
func abnormalEnd(recovered any) error {
	if recovered == nil {
		return ErrGoexit
	}
	return sched.NewPanicError(recovered)
}

// ReportWhenCollected reports err once holder is collected, unless the cleanup is
// stopped. e may be nil. The cleanup does not keep the handler, which may well
// keep holder; if the pool has gone too, the failure is logged. So is one from a
// synctest bubble, whose handler must not be called from outside.
func ReportWhenCollected[T any](holder *T, e *Executor, label string, err error) runtime.Cleanup {
	u := unread{label: label, err: err}
	if e != nil {
		if u.pool = e.Name(); !lifetime.InBubble() {
			u.exec = weak.Make(e.reporter)
		}
	}
	return runtime.AddCleanup(holder, unread.report, u)
}

type unread struct {
	exec        weak.Pointer[Executor]
	pool, label string
	err         error
}

// noPool logs the unread errors that no pool can be told of.
var noPool = New(Config{})

// report runs on the goroutine that all the process's cleanups share, so it calls no user code.
func (u unread) report() {
	failure, e := NewTaskError(u.pool, u.label, u.err), u.exec.Value()
	if e == nil {
		e = noPool
	}
	e.makeReports.Do(func() { e.reports = New(Config{Name: e.Name(), Places: 1, Queue: math.MaxInt}) })
	_ = e.reports.goWithoutOptions(context.Background(), func(context.Context) { e.handle(failure) }, Try) // it is never full
}
