// Package blocking is a bounded pool for work that waits: on disks, databases,
// networks or locks.
//
// A pool holds at most workers + queue tasks. It starts workers on demand, up to
// the limit, before it queues anything, and retires those that stay idle. What
// happens to a task beyond the limits is its [Policy].
//
// A task receives a context. Pass that on to whatever the task submits or waits
// for: it is how the pool knows to lend the task's place to a subtask rather
// than deadlock, and to take subtasks while it shuts down. The context is not
// cancelled when the task returns, so rows, transactions and response bodies that
// the task returns stay usable.
package blocking

import (
	"context"
	"fmt"
	"time"

	"github.com/magpie/magpie/internal/executor"
)

// Policy says what happens to a task that is submitted to a full pool.
type Policy uint8

// The policies. A dropped task goes to the error handler with [ErrDropped], and
// so fails its future; the submission itself returns no error.
const (
	Wait       Policy = iota // the submitter waits for room, or for its context to end
	Reject                   // the submitter gets ErrFull
	CallerRuns               // the submitter runs the task itself, or waits if the task has a Key
	DropNewest               // the new task is dropped
	DropOldest               // the longest-queued task is dropped; with no queue, the new one
)

// Option is a setting of a pool.
type Option func(*settings)

type settings = executor.Config

// Name names the pool in errors and metrics, and in profiles as the pprof label
// "magpie.pool". The default is "blocking".
func Name(name string) Option { return func(c *settings) { c.Name = name } }

// FullPolicy sets what happens to a task when the pool is full. The default is [Wait].
func FullPolicy(p Policy) Option { return func(c *settings) { c.Policy = executor.Policy(p) } }

// PerKey is how many tasks with one [Key] may run at once. The default is 1.
func PerKey(n int) Option { return func(c *settings) { c.PerKey = n } }

// Limiter is a rate limit. A *rate.Limiter of golang.org/x/time/rate is one.
type Limiter interface {
	// Wait returns nil when a task may start, or an error if ctx ends first.
	Wait(ctx context.Context) error
}

// RateLimit has each task and each [Pool.Acquire] wait for l just before it starts,
// so a backlog never starts in a burst. Tasks do so one at a time and in the pool's
// order. One for which l returns an error expires with that error.
func RateLimit(l Limiter) Option {
	return func(c *settings) {
		if c.RateLimit = nil; l != nil {
			c.RateLimit = l.Wait
		}
	}
}

// MinWorkers is how many workers, once started, are kept however long they are
// idle. The default is 0; the pool's worker limit makes it a fixed pool.
func MinWorkers(n int) Option { return func(c *settings) { c.MinWorkers = n } }

// KeepAlive is how long a worker above the minimum may be idle before it is
// retired. The default is 30 seconds.
func KeepAlive(d time.Duration) Option { return func(c *settings) { c.KeepAlive = d } }

// ErrorHandler receives, as a [*TaskError], every panic and Goexit, every
// dropped task, every [Pool.Go] task that expires unstarted, and every error
// in a future that is collected unread. It may be called from any goroutine,
// and from several at once. It may submit tasks, but a shutdown waits for it, so it
// must not wait for that. It is not called once a shutdown has returned nil.
// The default, then and otherwise, logs with [log/slog].
func ErrorHandler(handle func(error)) Option { return func(c *settings) { c.Handler = handle } }

type handle = executor.Handle

// Pool runs tasks on a bounded number of workers. It is safe for concurrent use.
type Pool struct{ handle }

// New returns a pool that runs at most workers tasks at once and queues at most
// queue more. The queue may be 0. Tasks with no [Priority] or [Key] start first
// in, first out. No goroutine is started yet.
func New(workers, queue int, opts ...Option) (*Pool, error) {
	c := executor.Config{Name: "blocking", Places: workers, Queue: queue, PerKey: 1, KeepAlive: 30 * time.Second}
	for _, opt := range opts {
		opt(&c)
	}
	if err := checkLimits(workers, queue); err != nil {
		return nil, err
	}
	switch {
	case c.MinWorkers < 0 || c.MinWorkers > workers:
		return nil, fmt.Errorf("blocking: MinWorkers is %d, must be from 0 to the %d workers", c.MinWorkers, workers)
	case c.PerKey < 1:
		return nil, fmt.Errorf("blocking: PerKey is %d, must be at least 1", c.PerKey)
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

// Unstarted is a task that a shutdown took out of the queue. Its future, if it has
// one, has failed with [ErrClosed].
type Unstarted = struct {
	Pool    string                      // the pool's name
	Label   string                      // the task's label, if it has one
	Context context.Context             // the submitter's values, without its cancellation
	Run     func(context.Context) error // calls the task's function
}

// Close stops intake and returns at once. Accepted tasks still run, and may
// submit subtasks with their own context. Other submitters, including those that
// are waiting for room, get [ErrClosed].
func (p *Pool) Close() { p.exec().Close() }

// Drain is [Pool.Close], then waits until every task and goroutine has ended and
// every acquired place is released. If ctx ends first, it returns the context's
// error and the tasks carry on.
func (p *Pool) Drain(ctx context.Context) error { return p.exec().Drain(ctx) }

// ShutdownNow stops intake, cancels the contexts of running tasks and returns
// the queued ones in order. It does not wait: follow it with [Pool.Drain] for that.
func (p *Pool) ShutdownNow() []Unstarted { return p.exec().Abort() }

// Shutdown is [Pool.Drain] and, if ctx ends first, [Pool.ShutdownNow], whose
// tasks it returns in a [*ShutdownError]. After a nil error the pool has no
// goroutine left. A task that calls it with its own context starts the shutdown
// and gets [ErrSelfWait]. It may be called any number of times.
func (p *Pool) Shutdown(ctx context.Context) error {
	err := p.Drain(ctx)
	if err == nil || err == ErrSelfWait { //nolint:errorlint // a context's cause may wrap it
		return err
	}
	return &ShutdownError{p.ShutdownNow(), err}
}
