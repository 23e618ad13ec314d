package compute

import (
	"fmt"
	"runtime/debug"

	"github.com/magpie/magpie/internal/sched"
)

// PanicError is a task's panic, carried to whoever waits for the task. Package
// forkjoin panics with one; a pool task's future fails with one.
type PanicError struct {
	Value any    // what the task passed to panic
	Stack []byte // the stack of the goroutine that panicked, as debug.Stack prints it
}

// Error returns the panic's value and its stack.
func (e *PanicError) Error() string { return fmt.Sprintf("panic in task: %v\n\n%s", e.Value, e.Stack) }

// Unwrap returns the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

func init() {
	sched.NewPanicError = func(recovered any) error {
		if e, ok := recovered.(*PanicError); ok {
			return e
		}
		return &PanicError{Value: recovered, Stack: debug.Stack()}
	}
}
