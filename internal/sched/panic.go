package sched

import "runtime"

// NewPanicError wraps a recovered value in a *compute.PanicError, unless it is one
// already. Call it from the deferred function, while the stack that panicked is
// still there. Package compute sets it, so that the type is declared where users
// can read its documentation; every package that runs tasks imports compute.
var NewPanicError func(recovered any) error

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
	panicked error // nil for runtime.Goexit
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
