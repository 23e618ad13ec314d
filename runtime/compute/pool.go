// Package compute holds the work-stealing pools that forkjoin jobs run on.
//
// Most programs need only the default pool, which follows GOMAXPROCS. Make a
// pool to keep some work to fewer cores, or to count and label it separately.
//
// A pool of P workers lets its jobs start P−1 helper goroutines between them;
// each job's caller works too. Helpers end when they run out of work, so an idle
// pool has no goroutines and need not be closed.
//
// Async jobs and the continuations of futures have no caller. At most P of each
// run at once, and each kind has a bounded queue, so a short continuation never
// waits for long jobs.
package compute

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/internal/sched"
)

// MaxWorkers is the largest size of a pool.
const MaxWorkers = 1 << 14

const defaultQueue = 1024

type handle = executor.Handle

// Pool is a work-stealing pool. It is safe for concurrent use.
type Pool struct {
	handle // runs the work that has no caller
	jobs   *sched.Pool
}

// Stats counts what a pool has done since it was made. A job's forks and steals
// are all counted by the time it returns.
type Stats struct {
	Jobs         uint64 // outermost calls; a small sort runs without one
	Forks        uint64 // tasks published for other workers to steal
	Steals       uint64 // tasks that another worker took
	FailedSteals uint64 // attempts that found nothing or lost a race
	Parks        uint64 // times that a worker ran out of work and gave up its core
}

// Option configures [New].
type Option func(*settings) error

type settings struct {
	workers int
	name    string
	queue   int
	handler func(error)
}

// Workers sets the size of the pool, from 1 to [MaxWorkers]. By default the size
// is GOMAXPROCS, read as each job starts.
func Workers(n int) Option {
	return func(s *settings) error {
		if n < 1 || n > MaxWorkers {
			return fmt.Errorf("compute: %d workers: want 1 to %d", n, MaxWorkers)
		}
		s.workers = n
		return nil
	}
}

// Name names the pool. Its helpers carry the name as the pprof label "magpie.pool".
func Name(name string) Option {
	return func(s *settings) error {
		s.name = name
		return nil
	}
}

// Queue sets how many Async jobs, and how many continuations, can be queued before
// their submitters have to wait. It may be 0; the default is 1,024.
func Queue(n int) Option {
	return func(s *settings) error {
		if n < 0 {
			return fmt.Errorf("compute: a queue of %d: want 0 or more", n)
		}
		s.queue = n
		return nil
	}
}

// ErrorHandler receives every panic and Goexit of an Async job or continuation,
// and every error in one's future that is collected unread. It may be called from
// any goroutine, and from several at once. The default logs with log/slog.
func ErrorHandler(handle func(error)) Option {
	return func(s *settings) error {
		s.handler = handle
		return nil
	}
}

// New returns a pool. It starts no goroutine.
func New(opts ...Option) (*Pool, error) {
	s := settings{queue: defaultQueue}
	for _, apply := range opts {
		if err := apply(&s); err != nil {
			return nil, err
		}
	}
	return newPool(sched.NewPool(s.name, s.workers), s), nil
}

func newPool(jobs *sched.Pool, s settings) *Pool {
	c := executor.Config{Name: cmp.Or(s.name, "compute"), Places: s.workers, Queue: s.queue, Handler: s.handler}
	if s.workers == 0 {
		c.Follow = jobs.Width
	}
	p := &Pool{executor.NewHandle(executor.NewCompute(c)), jobs}
	jobs.Owner = p
	return p
}

var shared = newPool(sched.Default, settings{queue: defaultQueue})

// Default returns the pool of jobs that name none. It follows GOMAXPROCS, and so
// a container's CPU limit.
func Default() *Pool { return shared }

// Workers returns the size of the pool.
func (p *Pool) Workers() int { return p.jobs.Width() }

// Name returns the name of the pool.
func (p *Pool) Name() string { return p.jobs.Name() }

// Stats returns the pool's counters.
func (p *Pool) Stats() Stats { return Stats(p.jobs.Stats()) }

// AsyncStats is a snapshot of the Async jobs and continuations of a pool, added
// together. It is the same type as a blocking pool's Stats.
type AsyncStats = struct {
	MaxWorkers int // the limit on running jobs, and on running continuations
	MaxQueued  int // the same for queued ones
	Workers    int // their goroutines, not counting the helpers of jobs
	Active     int // those that hold a place, or are in Block
	InPlace    int // those that share a waiting one's place, or run on their caller
	Queued     int // those that are accepted and have no place
	Waiting    int // those that wait for room in the queue
	Counts
}

// Counts are the totals of [AsyncStats] since the pool was made.
type Counts = struct {
	Submitted  uint64 // accepted
	Completed  uint64 // ran and succeeded
	Failed     uint64 // ran and failed
	Dropped    uint64 // always 0
	Expired    uint64 // cancelled before they started
	HandedBack uint64 // taken out of the queue by the shutdown of a Runtime
	Rejected   uint64 // cancelled before they were accepted

	QueueSeconds float64 // total time from submission to start, sampled at high rates
	RunSeconds   float64 // total time from start to end, likewise
}

// AsyncStats returns a consistent snapshot of the work that has no caller.
func (p *Pool) AsyncStats() AsyncStats { return executor.Of(p).Stats() }

// Close stops the pool from starting helpers, and does not wait. Running and queued
// jobs finish, and later ones run on their callers alone: Async then returns a
// complete future. Continuations, which have no caller, run as before. Closing
// twice is harmless; closing the default pool is an error.
func (p *Pool) Close() error {
	if p == shared {
		return errors.New("compute: the default pool is shared and cannot be closed")
	}
	p.jobs.Close()
	executor.Of(p).Close()
	return nil
}

func init() {
	sched.PoolOf = func(p any) *sched.Pool { return p.(*Pool).jobs }
	executor.Of(shared).ShareAmongBubbles()
}
