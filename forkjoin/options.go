package forkjoin

import (
	"cmp"
	"fmt"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/trace"
	"github.com/magpie/magpie/runtime/compute"
)

// Option adjusts one call. A later option overrides an earlier one of its kind,
// and the zero Option does nothing.
type Option struct {
	pool     *compute.Pool
	in       *Worker
	grain    int
	window   int
	recorder *Recorder
}

// On runs the call on p. The default, also for a nil p, is a shared pool that
// follows GOMAXPROCS.
func On(p *compute.Pool) Option { return Option{pool: p} }

// In runs the call as part of w's job, on that job's pool and in its trace,
// whatever [On] and [Trace] say. Without it, a call inside a task is a job of
// its own, which is safe but must compete for helpers.
func In(w *Worker) Option { return Option{in: w} }

// Grain makes a loop hand its body at most n items at a time, and sets the size
// of the leaves of [Reduce] and [Scan]. The default, also for n = 0, adapts to
// the work. Grain panics if n is negative.
func Grain(n int) Option { return Option{grain: mustNotBeNegative("Grain", n)} }

// Window makes a [Stream] hold at most n items that it has read and not yet
// yielded. The default, also for n = 0, is 4 items a worker, rising to 1,024 a
// worker for items that take well under a microsecond. Window panics if n is
// negative.
func Window(n int) Option { return Option{window: mustNotBeNegative("Window", n)} }

// Trace records the job in r. A nil r records nothing.
func Trace(r *Recorder) Option { return Option{recorder: r} }

func mustNotBeNegative(what string, n int) int {
	if n < 0 {
		panic(fmt.Sprintf("forkjoin: %s(%d): want 0 or more", what, n))
	}
	return n
}

func merged(opts []Option) (all Option) {
	for _, o := range opts {
		all = Option{
			pool:     cmp.Or(o.pool, all.pool),
			in:       cmp.Or(o.in, all.in),
			grain:    cmp.Or(o.grain, all.grain),
			window:   cmp.Or(o.window, all.window),
			recorder: cmp.Or(o.recorder, all.recorder),
		}
	}
	return all
}

func (o Option) config() sched.Config {
	cfg := sched.Config{In: o.in.core(), Recorder: (*trace.Recorder)(o.recorder)}
	if o.pool != nil {
		cfg.Pool = sched.PoolOf(o.pool)
	}
	return cfg
}
