package graph

import (
	"fmt"
	"strings"
)

// CycleError reports things that need each other.
type CycleError struct {
	// Cycle holds the nodes of a [Graph], as ints, or the keys of a [Memo]. Each
	// needs the next, and the last needs the first.
	Cycle []any
}

// Error names the members of the cycle, or the first and last of a long one.
func (e *CycleError) Error() string {
	if len(e.Cycle) == 0 {
		return "graph: a cycle"
	}
	return fmt.Sprintf("graph: a cycle: %s needs %v", listed(e.Cycle, " needs "), e.Cycle[0])
}

// RunError is what [Graph.Run] returns if nodes have failed under
// [forkjoin.KeepGoing]. It wraps all of their errors.
type RunError struct {
	// Failed holds the nodes that returned an error, in ascending order.
	Failed []NodeError
	// Skipped holds the nodes that need a failed one, directly or not, and so did
	// not run. They are in ascending order.
	Skipped []int
}

// Error counts the failed and skipped nodes, and quotes some of the errors.
func (e *RunError) Error() string {
	return fmt.Sprintf("graph: %d failed and %d skipped: %s", len(e.Failed), len(e.Skipped), listed(e.Failed, "; "))
}

// Unwrap returns each of Failed.
func (e *RunError) Unwrap() []error {
	errs := make([]error, len(e.Failed))
	for i, failure := range e.Failed {
		errs[i] = failure
	}
	return errs
}

// NodeError is the failure of one node.
type NodeError struct {
	// Node is the node that failed.
	Node int
	// Err is what it returned.
	Err error
}

// Error names the node, and quotes its error.
func (e NodeError) Error() string { return fmt.Sprintf("node %d: %v", e.Node, e.Err) }

// Unwrap returns Err.
func (e NodeError) Unwrap() error { return e.Err }

// listed prints xs, without the middle of a long list.
func listed[T any](xs []T, separator string) string {
	const eachEnd = 10
	var words []string
	for i := 0; i < len(xs); i++ {
		if left := len(xs) - 2*eachEnd; i == eachEnd && left > 1 {
			words = append(words, fmt.Sprintf("(%d more)", left))
			i += left
		}
		words = append(words, fmt.Sprint(xs[i]))
	}
	return strings.Join(words, separator)
}
