// Package runtime is one owner for a compute pool, named blocking pools and a
// scheduler: one value to pass around, one snapshot and one Shutdown.
//
// Nothing else in Magpie needs it. It shares its name with a standard package,
// so import it under another, such as magpie.
package runtime

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/runtime/schedule"
)

// DefaultPool names the blocking pool that every Runtime has, and on which its
// scheduler runs tasks. Unless [BlockingPool] says otherwise it has 64 workers
// and a queue of 1,024.
const DefaultPool = "default"

// Option is a setting of a [Runtime].
type Option func(*settings)

type settings struct {
	compute []compute.Option
	pools   []poolSettings
	handler func(error)
}

type poolSettings struct {
	name           string
	workers, queue int
	opts           []blocking.Option
}

// ComputePool sets the options of the compute pool, which by default follows GOMAXPROCS.
func ComputePool(opts ...compute.Option) Option {
	return func(s *settings) { s.compute = append(s.compute, opts...) }
}

// BlockingPool adds a blocking pool, or sizes the one named [DefaultPool].
func BlockingPool(name string, workers, queue int, opts ...blocking.Option) Option {
	return func(s *settings) { s.pools = append(s.pools, poolSettings{name, workers, queue, opts}) }
}

// ErrorHandler is the error handler of every pool that is not given its own.
func ErrorHandler(handle func(error)) Option { return func(s *settings) { s.handler = handle } }

// Runtime owns its pools and scheduler. It is safe for concurrent use.
type Runtime struct {
	compute   *compute.Pool
	pools     map[string]*blocking.Pool
	scheduler *schedule.Scheduler
	family    *executor.Family
}

// New returns a runtime. It starts no goroutine.
func New(opts ...Option) (*Runtime, error) {
	var s settings
	for _, opt := range opts {
		opt(&s)
	}
	if !slices.ContainsFunc(s.pools, func(p poolSettings) bool { return p.name == DefaultPool }) {
		BlockingPool(DefaultPool, 64, 1024)(&s)
	}

	r := &Runtime{pools: map[string]*blocking.Pool{}}
	var err error
	r.compute, err = compute.New(append([]compute.Option{compute.Name("compute"), compute.ErrorHandler(s.handler)}, s.compute...)...)
	if err != nil {
		return nil, fmt.Errorf("runtime: %w", err)
	}
	members := []*executor.Executor{executor.Of(r.compute)}
	for _, p := range s.pools {
		if p.name == "" || r.pools[p.name] != nil {
			return nil, fmt.Errorf("runtime: blocking pool %q: each needs a name of its own", p.name)
		}
		pool, err := blocking.New(p.workers, p.queue, slices.Concat(
			[]blocking.Option{blocking.ErrorHandler(s.handler)}, p.opts, []blocking.Option{blocking.Name(p.name)})...)
		if err != nil {
			return nil, fmt.Errorf("runtime: pool %q: %w", p.name, err)
		}
		r.pools[p.name] = pool
		members = append(members, executor.Of(pool))
	}
	r.family = executor.NewFamily(members...)
	r.scheduler = schedule.New(r.pools[DefaultPool])
	return r, nil
}

// Compute returns the compute pool, for forkjoin.On and future.On.
func (r *Runtime) Compute() *compute.Pool { return r.compute }

// Blocking returns the blocking pool of that name. The names are fixed by [New],
// so an unknown one is a mistake in the program, and panics.
func (r *Runtime) Blocking(name string) *blocking.Pool {
	p := r.pools[name]
	if p == nil {
		panic(fmt.Sprintf("runtime: no blocking pool is named %q; there are %q", name, slices.Sorted(maps.Keys(r.pools))))
	}
	return p
}

// Scheduler returns the scheduler.
func (r *Runtime) Scheduler() *schedule.Scheduler { return r.scheduler }

// Stats is a snapshot of a runtime. Its parts are taken one after another.
type Stats struct {
	Compute   compute.Stats             // the compute pool's fork/join jobs
	Async     compute.AsyncStats        // its Async jobs and continuations
	Blocking  map[string]blocking.Stats // the blocking pools, by name
	Scheduler schedule.Stats            // the scheduled tasks
}

// Stats returns a snapshot.
func (r *Runtime) Stats() Stats {
	s := Stats{r.compute.Stats(), r.compute.AsyncStats(), map[string]blocking.Stats{}, r.scheduler.Stats()}
	for name, p := range r.pools {
		s.Blocking[name] = p.Stats()
	}
	return s
}

// Shutdown stops the timers, then intake, then waits for the accepted work of all
// the pools together: a task of one may still submit to another, with its own
// context. The compute pool keeps its helpers until that work is done.
//
// If ctx ends first, running tasks and Async jobs are cancelled, and the error is
// a [*blocking.ShutdownError] with the unstarted ones. A task that calls Shutdown
// with its own context starts it and gets [blocking.ErrSelfWait]. Calls such as
// forkjoin.Run belong to their callers, and are not waited for; nor is compute work
// that comes from outside once the shutdown has begun, which is not cancelled
// either. Such an Async job runs on its caller.
func (r *Runtime) Shutdown(ctx context.Context) error {
	r.scheduler.Close()
	err := r.family.Drain(ctx)
	if err == blocking.ErrSelfWait { //nolint:errorlint // a context's cause may wrap it
		return err
	}
	if err != nil {
		err = &blocking.ShutdownError{Unstarted: r.family.Abort(), Err: err}
	}
	// The scheduler may have runs on pools that are not ours.
	return cmp.Or(err, r.scheduler.Shutdown(ctx), r.compute.Close())
}
