// Package schedule runs tasks on a pool after a delay, again and again, or by a calendar.
//
// A timer only hands its task to the pool, so neither a slow task nor a full
// pool delays another timer. A periodic task never overlaps itself, and missed
// runs are skipped, not saved up. A run's error or panic goes to the pool's
// error handler, and the schedule carries on.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/runtime/future"
)

var (
	// ErrClosed is returned by a scheduler that is shutting down, and is why its entries end.
	ErrClosed = errors.New("schedule: scheduler is closed")
	// ErrSelfWait is returned to a task that tries to wait for its own scheduler to shut down.
	ErrSelfWait = errors.New("schedule: a task cannot wait for its own shutdown (the shutdown has started)")
)

// Scheduler keeps timers for tasks. It has no goroutine of its own, and is safe for concurrent use.
type Scheduler struct {
	pool future.Pool

	mu      sync.Mutex // guards these fields, and those of the entries
	closed  bool
	entries map[*Entry]struct{}
	stats   Stats
}

// New returns a scheduler whose tasks run on pool, a *blocking.Pool or a
// *compute.Pool, unless [On] says otherwise.
func New(pool future.Pool) *Scheduler {
	return &Scheduler{pool: pool, entries: map[*Entry]struct{}{}}
}

// Option is a setting of a scheduled task.
type Option func(*options)

type options struct {
	pool  future.Pool
	label string
	first time.Duration
}

// On runs the task on p instead of the scheduler's pool.
func On(p future.Pool) Option { return func(o *options) { o.pool = p } }

// Label names the task in errors and profiles.
func Label(label string) Option { return func(o *options) { o.label = label } }

// InitialDelay puts off the first run of a periodic task, which is otherwise due at once.
func InitialDelay(d time.Duration) Option { return func(o *options) { o.first = d } }

// After runs f once, when delay has passed. The task runs under ctx. If that
// ends first, or the scheduler does, an error handler is told that f never ran;
// use [context.WithoutCancel] for work that should outlive a request.
func (s *Scheduler) After(ctx context.Context, delay time.Duration, f func(context.Context) error, opts ...Option) (*Entry, error) {
	return s.add(ctx, &Entry{f: f}, append(slices.Clip(opts), InitialDelay(delay)))
}

// AtFixedRate starts f every period, until ctx ends or the entry is cancelled.
// A start that falls while the previous run is queued or running is skipped.
func (s *Scheduler) AtFixedRate(ctx context.Context, period time.Duration, f func(context.Context) error, opts ...Option) (*Entry, error) {
	if period <= 0 {
		return nil, fmt.Errorf("schedule: period is %v, must be positive", period)
	}
	e := &Entry{f: f}
	e.untilNext = func() time.Duration { return e.untilNextStart(period) }
	return s.add(ctx, e, opts)
}

// WithFixedDelay runs f with delay between the end of one run and the start of
// the next, until ctx ends or the entry is cancelled.
func (s *Scheduler) WithFixedDelay(ctx context.Context, delay time.Duration, f func(context.Context) error, opts ...Option) (*Entry, error) {
	if delay <= 0 {
		return nil, fmt.Errorf("schedule: delay is %v, must be positive", delay)
	}
	return s.add(ctx, &Entry{f: f, untilNext: func() time.Duration { return delay }}, opts)
}

func (s *Scheduler) add(ctx context.Context, e *Entry, opts []Option) (*Entry, error) {
	o := options{pool: s.pool}
	for _, opt := range opts {
		opt(&o)
	}
	switch {
	case e.f == nil:
		return nil, errors.New("schedule: task is nil")
	case o.pool == nil:
		return nil, errors.New("schedule: pool is nil")
	case ctx.Err() != nil:
		return nil, executor.ContextError(ctx)
	}
	e.scheduler, e.exec, e.label = s, executor.Of(o.pool), o.label

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	s.entries[e] = struct{}{}
	e.start(ctx, max(o.first, 0))
	return e, nil
}

// Stats is a scheduler's load and totals at one instant.
type Stats struct {
	Entries  int    // tasks that are waiting for their time, or running
	Runs     uint64 // runs that started and have ended
	Failures uint64 // runs that failed, or that the pool refused or dropped
	Skipped  uint64 // fixed-rate starts that fell during the previous run
}

// Stats returns a consistent snapshot.
func (s *Scheduler) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	stats.Entries = len(s.entries)
	return stats
}

// Close stops every timer and refuses new tasks. Runs that are in a pool already
// carry on, and Close does not wait for them.
func (s *Scheduler) Close() { s.close() }

func (s *Scheduler) close() []*Entry {
	s.mu.Lock()
	s.closed = true
	entries := slices.Collect(maps.Keys(s.entries))
	s.mu.Unlock()
	for _, e := range entries {
		e.stop(ErrClosed)
	}
	return entries
}

// Shutdown is [Scheduler.Close], then waits for the runs that are in a pool. If
// ctx ends first, it cancels them and returns the context's error. It leaves the
// pools open.
func (s *Scheduler) Shutdown(ctx context.Context) error {
	entries := s.close()
	if executor.Behind(ctx, func(t *executor.Task) bool { return t.Owner() == s }) {
		return ErrSelfWait
	}
	var err error
	for _, e := range entries {
		select {
		case <-e.done:
		case <-ctx.Done():
			if !e.ended() {
				e.interrupt(ErrClosed)
				err = executor.ContextError(ctx)
			}
		}
	}
	return err
}
