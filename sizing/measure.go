package sizing

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Measure runs task once to warm up, then samples times, one after another, and
// returns its average times. It stops at the first error, or when ctx ends.
//
// Compute time is the CPU time of the whole process, so that it includes the
// garbage collector and goroutines that work for the task, such as an HTTP
// client's. The rest of the elapsed time is waiting. Measure in a process that
// is otherwise idle, on a machine with a core to spare.
func Measure(ctx context.Context, samples int, task func(context.Context) error) (Task, error) {
	if err := positive("samples", samples); err != nil {
		return Task{}, err
	}
	if task == nil {
		return Task{}, errors.New("sizing: task is nil")
	}
	if _, _, err := timeRuns(ctx, 1, task); err != nil {
		return Task{}, err
	}
	elapsed, cpu, err := timeRuns(ctx, samples, task)
	if err != nil {
		return Task{}, err
	}
	if cpu <= 0 {
		return Task{}, fmt.Errorf("sizing: %d samples used too little CPU for the system's clock to see (take more)", samples)
	}
	n := time.Duration(samples)
	return Task{Wait: max(elapsed-cpu, 0) / n, Compute: max(cpu/n, 1)}, nil
}

func timeRuns(ctx context.Context, n int, task func(context.Context) error) (elapsed, cpu time.Duration, err error) {
	before, err := processCPU()
	if err != nil {
		return 0, 0, fmt.Errorf("sizing: reading the process's CPU time: %w", err)
	}
	start := time.Now()
	for range n {
		if err := ctx.Err(); err != nil {
			return 0, 0, err
		}
		if err := task(ctx); err != nil {
			return 0, 0, fmt.Errorf("sizing: the sampled task failed: %w", err)
		}
	}
	elapsed = time.Since(start)
	after, err := processCPU()
	return elapsed, after - before, err
}
