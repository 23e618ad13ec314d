package blocking

import (
	"fmt"

	"github.com/magpie/magpie/internal/executor"
)

// The errors of a pool. They come wrapped, so test for them with [errors.Is].
var (
	// ErrFull is returned for a task that a full pool rejects.
	ErrFull error
	// ErrClosed is returned for a task submitted after a shutdown began. It is
	// also the error of a future that was handed back, and the cause with which
	// a shutdown cancels running tasks.
	ErrClosed error
	// ErrDropped is reported for a task that a drop policy discards.
	ErrDropped error
	// ErrSelfWait is returned to a task that tries to wait for its own pool to shut down.
	ErrSelfWait error
	// ErrKeyWait is returned at once to a task that waits for another which cannot
	// start before the first has given up its [Key], and to one task in a cycle of
	// keys. The error names the pools. After a Get the other task stays queued; a
	// [Call] or a batch withdraws it.
	ErrKeyWait error
	// ErrNotStarted matches the error of a call of which nothing ran or will run, so
	// that a retry is safe. It comes beside the reason, such as [ErrFull] or a
	// context's error. The error of a task that started, or of a batch that ran in
	// part, never matches it, even if it wraps one that does.
	ErrNotStarted error
)

func init() {
	ErrFull, ErrClosed, ErrDropped = executor.ErrFull, executor.ErrClosed, executor.ErrDropped
	ErrSelfWait, ErrKeyWait, ErrNotStarted = executor.ErrSelfWait, executor.ErrKeyWait, executor.ErrNotStarted
	executor.NewTaskError = func(pool, label string, err error) error { return &TaskError{pool, label, err} }
}

// TaskError is what an error handler receives: a failure, and where it happened.
type TaskError struct {
	Pool  string // the pool's name; empty for a promise
	Label string // the task's label, if it has one
	Err   error  // the failure
}

// Error returns the failure's message, after the pool's name and the task's label.
func (e *TaskError) Error() string { return executor.Where(e.Pool, e.Label) + e.Err.Error() }

// Unwrap returns Err.
func (e *TaskError) Unwrap() error { return e.Err }

// ShutdownError is the error of a shutdown whose context ended first.
type ShutdownError struct {
	Unstarted []Unstarted // the accepted tasks that never ran, in the order of their submission
	Err       error       // the context's error
}

// Error says how many tasks were handed back, and why.
func (e *ShutdownError) Error() string {
	return fmt.Sprintf("blocking: shutdown cut short, running tasks cancelled and %d handed back: %v", len(e.Unstarted), e.Err)
}

// Unwrap returns Err.
func (e *ShutdownError) Unwrap() error { return e.Err }
