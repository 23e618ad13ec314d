package blocking

import (
	"time"

	"github.com/magpie/magpie/internal/executor"
)

// Stats is a pool's limits, load and totals at one instant. An acquired place
// counts as a task. In every snapshot,
//
//	Submitted = Active + InPlace + Queued + Completed + Failed + Dropped + Expired + HandedBack
type Stats = struct {
	MaxWorkers int // the current limit on tasks at work
	MaxQueued  int // the current limit on queued tasks
	Workers    int // goroutines, busy or idle
	Active     int // tasks that hold one of the MaxWorkers places
	InPlace    int // tasks that share a waiting task's place, or run on their submitter
	Queued     int // tasks in the queue
	Waiting    int // submissions that wait for room, and the next task of each batch
	Counts
}

// Counts are the totals since a pool was made. They wrap at 2⁶⁴, and their sums still hold if they do.
type Counts = struct {
	Submitted  uint64 // accepted, including those dropped on arrival
	Completed  uint64 // ran and returned no error
	Failed     uint64 // ran and returned an error, panicked or called Goexit
	Dropped    uint64 // discarded by a drop policy
	Expired    uint64 // cancelled or timed out before they started
	HandedBack uint64 // returned unstarted by an immediate shutdown
	Rejected   uint64 // never accepted, so not part of Submitted

	// The times are those of the tasks that have run. They are estimates from one
	// task in 64 while tasks arrive less than 5 µs apart, unless there is an [Observer].
	QueueSeconds float64 // total time from submission to start
	RunSeconds   float64 // total time from start to end
}

// Stats returns a consistent snapshot.
func (p *Pool) Stats() Stats { return p.exec().Stats() }

// Observation is what became of one task, or of one acquired place.
type Observation struct {
	Pool    string        // the pool's name
	Label   string        // the task's label, if it has one
	Queued  time.Duration // from its submission until it started, or was given up
	Ran     time.Duration // from its start to its end; 0 unless Started
	Started bool          // false if it was dropped, expired or was handed back
	Err     error         // what it failed with, or why it did not start
}

// Observer has observe called once for each task that the pool accepts, when that
// is over. It is called from several goroutines at once, and keeps the task's place
// and key for up to a millisecond, or longer while hundreds of its calls are slow. It
// may submit tasks and wait for them, but not for a shutdown, which waits for it. A
// pool has one observer: a later option replaces an earlier one.
func Observer(observe func(Observation)) Option {
	return func(c *settings) {
		if c.Observer = nil; observe != nil {
			c.Observer = func(o executor.Observation) { observe(Observation(o)) }
		}
	}
}
