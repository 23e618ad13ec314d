// Package sizing says how many workers a job should have.
//
// [Compute] answers for work that only computes. [Blocking] answers for work
// that also waits, with a queue length to match, from times that [Measure] can
// take from a sample of the task itself. The answers are starting points: they
// assume steady load and tasks that are much alike.
//
// [Predict] answers for a fork/join job: from one serial run, how much faster more
// workers would make it.
package sizing

import (
	"fmt"
	"math"
	"runtime"
	"time"
)

// Compute returns the number of workers for work that never waits: GOMAXPROCS,
// which follows a container's CPU limit. More would only take turns.
func Compute() int { return runtime.GOMAXPROCS(0) }

// Task is how an average task spends its time.
type Task struct {
	Wait    time.Duration // off the CPU: on a disk, a network or a lock
	Compute time.Duration // on the CPU
}

// Limit is what decided a number of workers.
type Limit string

// The limits.
const (
	ByCores      Limit = "cores"      // more workers would pass the CPU utilisation asked for
	ByDownstream Limit = "downstream" // the cores could keep more busy, but what they wait on cannot
)

// Plan is the size of a blocking pool.
type Plan struct {
	Workers    int
	Queue      int     // 0 unless there is a [LatencyBudget]
	Throughput float64 // tasks a second with every worker busy
	DecidedBy  Limit
}

// Option is a fact about the machine or the service, for [Blocking].
type Option func(*load) error

type load struct {
	cores, downstream int
	utilisation       float64
	budget            time.Duration
}

// Cores is how many cores the work may use. The default is [Compute].
func Cores(n int) Option {
	return func(l *load) error { l.cores = n; return positive("cores", n) }
}

// Utilisation is the share of those cores to keep busy: above 0, and at most 1, the default.
func Utilisation(u float64) Option {
	return func(l *load) error {
		if l.utilisation = u; u > 0 && u <= 1 {
			return nil
		}
		return fmt.Errorf("sizing: utilisation is %v, must be above 0 and at most 1", u)
	}
}

// Downstream is how many calls at once the thing that tasks wait on can take,
// such as the connections to a database. By default there is no such limit.
func Downstream(n int) Option {
	return func(l *load) error { l.downstream = n; return positive("downstream limit", n) }
}

// LatencyBudget is how long a task may take from its submission to its end. What
// the task does not need itself may be spent in the queue.
func LatencyBudget(d time.Duration) Option {
	return func(l *load) error { l.budget = d; return positive("latency budget", d) }
}

func positive[T int | time.Duration](name string, value T) error {
	if value <= 0 {
		return fmt.Errorf("sizing: %s is %v, must be positive", name, value)
	}
	return nil
}

// maxSize keeps the answer the same on every platform.
const maxSize = math.MaxInt32

// Blocking sizes a pool for tasks that wait:
//
//	workers = cores × utilisation × (1 + wait/compute), at most the downstream limit
//	queue   = throughput × (latency budget − wait − compute)
//
// The second is Little's law. Workers are rounded to the nearest whole number
// but at least 1, and the queue is rounded down.
func Blocking(task Task, opts ...Option) (Plan, error) {
	l := load{cores: Compute(), utilisation: 1}
	for _, opt := range opts {
		if err := opt(&l); err != nil {
			return Plan{}, err
		}
	}
	if err := positive("compute time", task.Compute); err != nil {
		return Plan{}, err
	}
	if err := positive("wait time", task.Wait); err != nil {
		return Plan{}, fmt.Errorf("%w (work that never waits belongs on a compute pool)", err)
	}
	service := task.Wait + task.Compute
	switch {
	case service < 0:
		return Plan{}, fmt.Errorf("sizing: wait time %v plus compute time %v overflows", task.Wait, task.Compute)
	case l.budget != 0 && l.budget < service:
		return Plan{}, fmt.Errorf("sizing: latency budget is %v, less than the %v that one task takes", l.budget, service)
	}

	plan := Plan{DecidedBy: ByCores}
	saturating := float64(l.cores) * float64(service) / float64(task.Compute)
	workers := max(1, math.Round(saturating*l.utilisation))
	if l.downstream != 0 && float64(l.downstream) < workers {
		workers, plan.DecidedBy = float64(l.downstream), ByDownstream
	}
	if workers > maxSize {
		return Plan{}, fmt.Errorf("sizing: %.3g workers is more than a pool can have (check the times, or give a downstream limit)", workers)
	}
	// Workers gained by rounding up add no throughput once the cores are saturated.
	effective := min(workers, saturating)
	plan.Workers, plan.Throughput = int(workers), effective/service.Seconds()

	if l.budget != 0 {
		queue := math.Floor(effective * float64(l.budget-service) / float64(service))
		if queue > maxSize {
			return Plan{}, fmt.Errorf("sizing: a queue of %.3g is more than a pool can have (check the latency budget)", queue)
		}
		plan.Queue = int(queue)
	}
	return plan, nil
}
