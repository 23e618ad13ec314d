package cmdkit

import (
	"context"
	"io"
)

// Interruptible runs work that cannot be cancelled, and shows label with a spinner on progress
// meanwhile. Once ctx is done it returns at once, and leaves the work for the process's exit to end.
func Interruptible[T any](ctx context.Context, progress io.Writer, label string, work func() (T, error)) (T, error) {
	var result, zero T
	if err := ctx.Err(); err != nil {
		return zero, err
	}
	spinner := Progress(progress, -1, label)
	// A spinner that cannot be drawn is no reason to fail.
	_ = spinner.RenderBlank()
	defer func() { _ = spinner.Finish() }()
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
