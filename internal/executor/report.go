package executor

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/magpie/magpie/internal/sched"
)

// ErrGoexit is the error of a task that called runtime.Goexit.
var ErrGoexit = errors.New("task called runtime.Goexit")

// TaskError is what a handler receives: a failure, and where it happened.
type TaskError struct {
	Pool  string // empty for a promise
	Label string // the task's label, if it has one
	Err   error
}

func (e *TaskError) Error() string {
	switch {
	case e.Pool == "":
		return e.Err.Error()
	case e.Label == "":
		return fmt.Sprintf("pool %q: %v", e.Pool, e.Err)
	}
	return fmt.Sprintf("pool %q, task %q: %v", e.Pool, e.Label, e.Err)
}

func (e *TaskError) Unwrap() error { return e.Err }

// Report gives the handler a failure that nobody else will see. A nil executor logs it.
func (e *Executor) Report(label string, err error) {
	failure := &TaskError{Label: label, Err: err}
	handle := logFailure
	if e != nil {
		failure.Pool = e.config.Name
		if e.config.Handler != nil {
			handle = e.config.Handler
		}
	}
	defer func() {
		if r := recover(); r != nil {
			slog.Error("magpie: error handler panicked", "panic", r, "error", failure)
		}
	}()
	handle(failure)
}

func logFailure(err error) { slog.Error("magpie: task failed", "error", err) }

// abnormalEnd is the error of a task that did not return, given what recover did.
func abnormalEnd(recovered any) error {
	if recovered == nil {
		return ErrGoexit
	}
	return sched.NewPanicError(recovered)
}
