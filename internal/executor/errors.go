package executor

import (
	"context"
	"errors"
	"slices"

	"github.com/magpie/magpie/internal/sched"
)

// The errors carry the blocking package's name because only it lets them out:
// a compute pool waits when it is full and runs work on the caller once closed.
var (
	ErrFull       = errors.New("blocking: pool is full")
	ErrClosed     = errors.New("blocking: pool is closed")
	ErrDropped    = errors.New("blocking: task dropped from a full pool")
	ErrSelfWait   = errors.New("blocking: a task cannot wait for its own shutdown (the shutdown has started)")
	ErrKeyWait    = errors.New("blocking: a task cannot wait for one that needs its own key (use another key, or raise PerKey)")
	ErrNotStarted = errors.New("blocking: task was not started")
	ErrGoexit     = errors.New("task called runtime.Goexit")
)

// NotStarted returns err, made to match ErrNotStarted too. It keeps nil.
func NotStarted(err error) error {
	if err == nil {
		return nil
	}
	return &notStarted{err}
}

type notStarted struct{ error }

func (e *notStarted) Unwrap() error      { return e.error }
func (*notStarted) Is(target error) bool { return target == ErrNotStarted }

// Started returns err, made to match all that it did except ErrNotStarted.
func Started(err error) error {
	if errors.Is(err, ErrNotStarted) {
		return &started{err}
	}
	return err
}

// started has no Unwrap, through which errors.Is would find ErrNotStarted.
type started struct{ error }

func (e *started) Is(target error) bool { return target != ErrNotStarted && errors.Is(e.error, target) }
func (e *started) As(target any) bool   { return errors.As(e.error, target) }

// ContextError returns ctx's error, with its cause if that says more.
func ContextError(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		return nil
	}
	return sched.WithCause(err, Started(context.Cause(ctx)))
}

// IsContextError reports whether err says that a context has ended.
func IsContextError(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// saysOnly reports whether err wraps a context's error or cause, and is joined with nothing else.
func saysOnly(err, ended, cause error) bool {
	if errors.Is(cause, err) {
		return true
	}
	switch e := err.(type) { //nolint:errorlint // this walks the chain itself
	case *started:
		return saysOnly(e.error, ended, cause)
	case interface{ Unwrap() []error }:
		return !slices.ContainsFunc(e.Unwrap(), func(err error) bool { return !saysOnly(err, ended, cause) })
	case interface{ Unwrap() error }:
		if inner := e.Unwrap(); inner != nil {
			return saysOnly(inner, ended, cause)
		}
	}
	return errors.Is(err, ended)
}
