package forkjoin

import (
	"fmt"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/runtime/compute"
)

// Option adjusts one call. A later option overrides an earlier one of its kind,
// and the zero Option does nothing.
type Option struct{ option }

type option = sched.Option

func with(o sched.Options) Option { return Option{sched.NewOption(o)} }

func configOf(opts []Option) sched.Config { return sched.Config{Options: sched.Merged(opts)} }

// On runs the call on p. The default, also for a nil p, is a shared pool that
// follows GOMAXPROCS.
func On(p *compute.Pool) Option {
	if p == nil {
		return Option{}
	}
	return with(sched.Options{Pool: sched.PoolOf(p)})
}

// In runs the call as part of w's job, on that job's pool and in its trace,
// whatever [On] and [Trace] say. Without it, a call inside a task is a job of
// its own, which is safe but must compete for helpers.
func In(w *Worker) Option { return with(sched.Options{In: w.core()}) }

// Grain makes a loop hand its body at most n items at a time, and sets the size
// of the leaves of [Reduce] and [Scan]. The default, also for n = 0, adapts to
// the work. Grain panics if n is negative.
func Grain(n int) Option { return with(sched.Options{Grain: mustNotBeNegative("Grain", n)}) }

// Window makes a [Stream] hold at most n items that it has read and not yet
// yielded. The default, also for n = 0, is 4 items a worker, rising to 1,024 a
// worker for items that take well under a microsecond. Window panics if n is
// negative.
func Window(n int) Option { return with(sched.Options{Window: mustNotBeNegative("Window", n)}) }

// KeepGoing makes a call run all the work that it can after an error, and return
// every error.
func KeepGoing() Option { return with(sched.Options{KeepGoing: true}) }

// Trace records the job in r. A nil r records nothing.
func Trace(r *Recorder) Option {
	if r == nil {
		return Option{}
	}
	return with(sched.Options{Recorder: &r.events})
}

func mustNotBeNegative(what string, n int) int {
	if n < 0 {
		panic(fmt.Sprintf("forkjoin: %s(%d): want 0 or more", what, n))
	}
	return n
}
