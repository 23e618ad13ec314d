// Package blocking is a bounded pool for work that waits: on disks, databases,
// networks or locks.
//
// A pool holds at most workers + queue tasks. It starts workers on demand, up to
// the limit, before it queues anything, and retires those that stay idle. What
// happens to a task beyond the limits is its [Policy].
//
// A task receives a context. Pass that on to whatever the task submits or waits
// for: it is how the pool knows to lend the task's worker to a subtask rather
// than deadlock, and to take subtasks while it shuts down.
package blocking

import (
	"context"
	"fmt"
	"time"

	"github.com/magpie/magpie/internal/executor"
)

// The errors of a pool. Test for them with [errors.Is].
var (
	// ErrFull is returned for a task that a full pool rejects.
	ErrFull = executor.ErrFull
	// ErrClosed is returned for a task submitted after a shutdown began. It is
	// also the error of a future that was handed back, and the cause with which
	// a shutdown cancels running tasks.
	ErrClosed = executor.ErrClosed
	// ErrDropped is reported for a task that a drop policy discards.
	ErrDropped = executor.ErrDropped
	// ErrSelfWait is returned to a task that tries to wait for its own pool to shut down.
	ErrSelfWait = executor.ErrSelfWait
)

// Policy says what happens to a task that is submitted to a full pool.
type Policy uint8

// The policies. A dropped task goes to the error handler with [ErrDropped], and
// so fails its future; the submission itself returns no error.
const (
	Wait       = Policy(executor.Wait)       // the submitter waits for room, or for its context to end
	Reject     = Policy(executor.Reject)     // the submitter gets ErrFull
	CallerRuns = Policy(executor.CallerRuns) // the submitter runs the task itself
	DropNewest = Policy(executor.DropNewest) // the new task is dropped
	DropOldest = Policy(executor.DropOldest) // the longest-queued task is dropped; with no queue, the new one
)

// Option is a setting of a pool.
type Option func(*executor.Config)

// Name names the pool in errors and metrics, and in profiles as the pprof label
// "magpie.pool". The default is "blocking".
func Name(name string) Option { return func(c *executor.Config) { c.Name = name } }

// FullPolicy sets what happens to a task when the pool is full. The default is [Wait].
func FullPolicy(p Policy) Option { return func(c *executor.Config) { c.Policy = executor.Policy(p) } }

// MinWorkers is how many workers, once started, are kept however long they are
// idle. The default is 0; the pool's worker limit makes it a fixed pool.
func MinWorkers(n int) Option { return func(c *executor.Config) { c.MinWorkers = n } }

// KeepAlive is how long a worker above the minimum may be idle before it is
// retired. The default is 30 seconds.
func KeepAlive(d time.Duration) Option { return func(c *executor.Config) { c.KeepAlive = d } }

// ErrorHandler receives, as a [*TaskError], every panic and Goexit, every
// dropped task, every [Pool.Go] task that times out unstarted, and every error
// in a future that is collected unread. It may be called from any goroutine,
// and from several at once, and must not wait for the pool: a task that panics
// keeps its worker until the handler returns. The default logs with [log/slog].
func ErrorHandler(handle func(error)) Option { return func(c *executor.Config) { c.Handler = handle } }

// TaskError is a failure with the name of its pool and the label of its task.
// Its fields are Pool, Label and Err, which it unwraps to.
type TaskError = executor.TaskError

type handle = executor.Handle

// Pool runs tasks on a bounded number of workers. It is safe for concurrent use.
type Pool struct{ handle }

// New returns a pool that runs at most workers tasks at once and queues at most
// queue more, first in, first out. The queue may be 0. No goroutine is started yet.
func New(workers, queue int, opts ...Option) (*Pool, error) {
	c := executor.Config{Name: "blocking", Places: workers, Queue: queue, KeepAlive: 30 * time.Second}
	for _, opt := range opts {
		opt(&c)
	}
	if err := checkLimits(workers, queue); err != nil {
		return nil, err
	}
	switch {
	case c.MinWorkers < 0 || c.MinWorkers > workers:
		return nil, fmt.Errorf("blocking: MinWorkers is %d, must be from 0 to the %d workers", c.MinWorkers, workers)
	case c.KeepAlive < 0:
		return nil, fmt.Errorf("blocking: KeepAlive is %v, must not be negative", c.KeepAlive)
	case c.Policy > executor.DropOldest:
		return nil, fmt.Errorf("blocking: FullPolicy is %d, must be one of the five policies", c.Policy)
	}
	return &Pool{executor.NewHandle(executor.New(c))}, nil
}

func checkLimits(workers, queue int) error {
	switch {
	case workers < 1:
		return fmt.Errorf("blocking: workers is %d, must be at least 1", workers)
	case queue < 0:
		return fmt.Errorf("blocking: queue is %d, must not be negative", queue)
	}
	return nil
}

func (p *Pool) exec() *executor.Executor { return executor.Of(p) }

// Name returns the pool's name.
func (p *Pool) Name() string { return p.exec().Name() }

// Resize changes both limits while the pool runs. New workers take queued tasks
// at once. Shrinking interrupts and drops nothing: the pool comes down to the
// new limits as tasks end, even below [MinWorkers].
func (p *Pool) Resize(workers, queue int) error {
	if err := checkLimits(workers, queue); err != nil {
		return err
	}
	p.exec().Resize(workers, queue)
	return nil
}

// Stats is a pool's limits, load and totals at one instant. Its fields are:
//
//	MaxWorkers, MaxQueued     the current limits
//	Workers                   goroutines, busy or idle
//	Active                    tasks that hold one of the MaxWorkers places
//	InPlace                   tasks running on a lent worker or on their submitter
//	Queued, Waiting           tasks in the queue; submissions waiting for room
//	Submitted, Rejected       submissions accepted; submissions refused
//	Completed, Failed         tasks that ran, without and with an error or panic
//	Dropped, Expired          tasks discarded by a policy; by their context
//	HandedBack                tasks that a shutdown returned unstarted
//	QueueSeconds, RunSeconds  total time of the ended tasks, sampled at high rates
//
// In every snapshot, Submitted = Active + InPlace + Queued + Completed + Failed
// + Dropped + Expired + HandedBack.
type Stats = executor.Stats

// Stats returns a consistent snapshot.
func (p *Pool) Stats() Stats { return p.exec().Stats() }

// Unstarted is a task that a shutdown took out of the queue. It has the names
// Pool and Label, the submitter's Context without its cancellation, and Run,
// which calls the task's function. Its future has failed with [ErrClosed].
type Unstarted = executor.Unstarted

// ShutdownError is the error of a shutdown whose context ended first. Its field
// Unstarted has the tasks that never ran, and it unwraps to the context's error.
type ShutdownError = executor.ShutdownError

// Close stops intake and returns at once. Accepted tasks still run, and may
// submit subtasks with their own context. Other submitters, including those that
// are waiting for room, get [ErrClosed].
func (p *Pool) Close() { p.exec().Close() }

// Drain is [Pool.Close], then waits until every task and goroutine has ended. If
// ctx ends first, it returns the context's error and the tasks carry on.
func (p *Pool) Drain(ctx context.Context) error { return p.exec().Drain(ctx) }

// ShutdownNow stops intake, cancels the contexts of running tasks and returns
// the queued ones in order. It does not wait: follow it with [Pool.Drain] for that.
func (p *Pool) ShutdownNow() []Unstarted { return p.exec().Abort() }

// Shutdown is [Pool.Drain] and, if ctx ends first, [Pool.ShutdownNow], whose
// tasks it returns in a [*ShutdownError]. After a nil error the pool has no
// goroutine left. A task that calls it with its own context starts the shutdown
// and gets [ErrSelfWait]. It may be called any number of times.
func (p *Pool) Shutdown(ctx context.Context) error { return p.exec().Shutdown(ctx) }
