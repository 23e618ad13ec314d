package compute

import "fmt"

// BatchError is the error of a ForEach or MapErr with the KeepGoing option, in
// package forkjoin or blocking. Every item that is not in it succeeded.
type BatchError struct {
	Failed []ItemError // by index; never empty
}

// ItemError is the error of one item of a batch. For an item that never ran, it
// is the error that stopped the batch, such as its context's.
type ItemError struct {
	Index int   // the item's place in the slice
	Err   error // why it failed
}

// shownFailures keeps the message of a large batch fit for a log.
const shownFailures = 3

// Error returns how many items failed, and the errors of the first few.
func (e *BatchError) Error() string {
	if len(e.Failed) == 1 {
		return e.Failed[0].Error()
	}
	text := fmt.Sprintf("%d items failed", len(e.Failed))
	for _, item := range e.Failed[:min(len(e.Failed), shownFailures)] {
		text += "; " + item.Error()
	}
	if len(e.Failed) > shownFailures {
		text += "; …"
	}
	return text
}

// Unwrap returns each [ItemError], so that errors.Is and errors.As search them all.
func (e *BatchError) Unwrap() []error {
	errs := make([]error, len(e.Failed))
	for i, item := range e.Failed {
		errs[i] = item
	}
	return errs
}

// Error returns the index and the error.
func (e ItemError) Error() string { return fmt.Sprintf("item %d: %v", e.Index, e.Err) }

// Unwrap returns Err.
func (e ItemError) Unwrap() error { return e.Err }
