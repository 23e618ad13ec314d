package sched

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// PanicError is a task's panic, carried to the goroutine that waits for it.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // the stack of the goroutine that panicked, as debug.Stack prints it
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic in task: %v\n\n%s", e.Value, e.Stack) }

// Unwrap returns the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// NewPanicError wraps a recovered value, unless it is wrapped already. Call it
// from the deferred function, while the stack that panicked is still there.
func NewPanicError(recovered any) *PanicError {
	if e, ok := recovered.(*PanicError); ok {
		return e
	}
	return &PanicError{Value: recovered, Stack: debug.Stack()}
}

// WrapPanic turns a passing panic into a *PanicError. Defer it.
func WrapPanic() {
	if recovered := recover(); recovered != nil {
		panic(NewPanicError(recovered))
	}
}

// guard does the same around f, but panics only once f's stack is gone, which
// keeps a panic through many nested guards linear in their number.
func guard(f func()) { catch(f).raise() }

func catch(f func()) (caught *failure) {
	returned := false
	defer func() {
		if !returned {
			caught = newFailure(recover())
		}
	}()
	f()
	returned = true
	return nil
}

// A failure is how a task ended without returning.
type failure struct {
	panicked *PanicError // nil for runtime.Goexit
}

func newFailure(recovered any) *failure {
	if recovered == nil {
		return new(failure)
	}
	return &failure{NewPanicError(recovered)}
}

// raise ends the caller as the task ended. A nil failure does nothing.
func (f *failure) raise() {
	switch {
	case f == nil:
	case f.panicked == nil:
		runtime.Goexit()
	default:
		panic(f.panicked)
	}
}
