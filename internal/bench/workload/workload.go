// Package workload defines fork/join jobs with known answers, for tests and benchmarks.
//
// No job has a cutoff, unless its definition names one: the point is what a fork costs.
// Each job's steps are written once, and its few lines of recursion three times:
// plain, on forkjoin and on a rival. One recursion over an interface would add
// indirect calls to the plain form, and so flatter every speed-up.
package workload

import (
	"context"
	"fmt"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/rival"
)

// A Job is a workload at one size. Its three forms return Want, and may run at the same time.
type Job struct {
	Want     int64
	Serial   func() int64
	Parallel func(*forkjoin.Worker) int64
	Rival    func(*rival.Worker) int64
}

// Invoke runs the parallel form as a job of its own.
func (j Job) Invoke(ctx context.Context, opts ...forkjoin.Option) (int64, error) {
	return forkjoin.Invoke(ctx, func(w *forkjoin.Worker, j Job) int64 { return j.Parallel(w) }, j, opts...)
}

// Check returns an error unless answer is the known one.
func (j Job) Check(answer int64) error {
	if answer != j.Want {
		return fmt.Errorf("wrong answer: got %d, want %d", answer, j.Want)
	}
	return nil
}

// jobOf makes a Job of three recursions over the same argument.
func jobOf[A any](want int64, root A, serial func(A) int64,
	parallel func(*forkjoin.Worker, A) int64, onRival func(*rival.Worker, A) int64,
) Job {
	return Job{
		Want:     want,
		Serial:   func() int64 { return serial(root) },
		Parallel: func(w *forkjoin.Worker) int64 { return parallel(w, root) },
		Rival:    func(w *rival.Worker) int64 { return onRival(w, root) },
	}
}
