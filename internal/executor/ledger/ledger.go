// Package ledger records how each item of a call ended, for calls that keep going after an error.
package ledger

import (
	"cmp"

	"github.com/magpie/magpie/internal/sched/shim"
)

// Ledger has an entry for each index below some n.
type Ledger struct {
	succeeded []bool

	mu     shim.Mutex
	failed map[int]error
}

// New returns the ledger of n items that have not run.
func New(n int) *Ledger { return &Ledger{succeeded: make([]bool, n), failed: map[int]error{}} }

// Note records how item i ended. Different items may be noted at once.
func (l *Ledger) Note(i int, err error) {
	if err == nil {
		l.succeeded[i] = true
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failed[i] = err
}

// Failures returns the error of each item that did not succeed, in order, as a
// compute.ItemError. An item that was never noted has the error that stopped the call.
func Failures[F ~struct {
	Index int
	Err   error
}](l *Ledger, stopped error) (failures []F) {
	for i, succeeded := range l.succeeded {
		if !succeeded {
			failures = append(failures, F{i, cmp.Or(l.failed[i], stopped)})
		}
	}
	return failures
}
