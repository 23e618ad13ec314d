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

// Limit puts at most n workers on the call, the caller included. Use it to cap a
// call's parallelism, or to leave cores to other work. It works with [In] too, and
// covers the calls made with In inside. The default, also for n = 0, is the size of
// the pool. Limit panics if n is negative.
func Limit(n int) Option { return with(sched.Options{Limit: mustNotBeNegative("Limit", n)}) }

// Grain makes a loop hand its body n items at a time, and fewer only at the end. So
// it makes ranges larger as well as smaller. It also sets the size of the leaves of
// [Reduce] and [Scan], and of the blocks of [FoldReader] and [StreamReader]. The
// default, also for n = 0, adapts to the work. Grain panics if n is negative.
func Grain(n int) Option { return with(sched.Options{Grain: mustNotBeNegative("Grain", n)}) }

// Window makes a stream read n items ahead of the last that it has yielded, and no
// more. The default, also for n = 0, adapts to the cost of the items. Window panics
// if n is negative.
func Window(n int) Option { return with(sched.Options{Window: mustNotBeNegative("Window", n)}) }

// KeepGoing makes a call run all the work that it can after an error, and return
// every error. A stream yields each error in its place, and goes on.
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
