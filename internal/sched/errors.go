package sched

import (
	"context"
	"errors"
	"fmt"

	"github.com/magpie/magpie/internal/sched/shim"
)

// FirstError keeps the first error it is given, except that a cancellation,
// which is usually the effect of some failure, gives way to that failure.
type FirstError struct{ kept shim.Pointer[error] }

// Get returns the error that is kept, or nil.
func (e *FirstError) Get() error {
	if kept := e.kept.Load(); kept != nil {
		return *kept
	}
	return nil
}

// Set reports whether it kept err.
func (e *FirstError) Set(err error) bool {
	for err != nil {
		kept := e.kept.Load()
		if kept != nil && !outranks(err, *kept) {
			break
		}
		if e.kept.CompareAndSwap(kept, new(err)) {
			return true
		}
	}
	return false
}

// WithCause returns an error that matches both a context's error and its cause.
func WithCause(err, cause error) error {
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}

func outranks(err, earlier error) bool {
	return earlier == nil || errors.Is(earlier, context.Canceled) && !errors.Is(err, context.Canceled)
}
