// Package workload defines fork/join recursions with known answers, for tests and benchmarks.
//
// No workload has a cutoff, unless its definition names one: the point is what a fork costs.
// The steps of each are written once, and its few lines of recursion three times:
// plain, on forkjoin and on a rival. One recursion over an interface would add
// indirect calls to the plain form, and so flatter every speed-up.
package workload

import (
	"context"
	"fmt"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/rival"
)

// An Instance is a workload at one size. Its three forms return Want, and may run at the same time.
type Instance struct {
	Want     int64
	Serial   func() int64
	Parallel func(*forkjoin.Worker) int64
	Rival    func(*rival.Worker) int64
}

// Invoke runs the parallel form as a job of its own.
func (in Instance) Invoke(ctx context.Context, opts ...forkjoin.Option) (int64, error) {
	return forkjoin.Invoke(ctx, func(w *forkjoin.Worker, in Instance) int64 { return in.Parallel(w) }, in, opts...)
}

// Check returns an error unless answer is the known one.
func (in Instance) Check(answer int64) error {
	if answer != in.Want {
		return fmt.Errorf("wrong answer: got %d, want %d", answer, in.Want)
	}
	return nil
}

// instanceOf makes an Instance of three recursions over the same argument.
func instanceOf[A any](want int64, root A, serial func(A) int64,
	parallel func(*forkjoin.Worker, A) int64, onRival func(*rival.Worker, A) int64,
) Instance {
	return Instance{
		Want:     want,
		Serial:   func() int64 { return serial(root) },
		Parallel: func(w *forkjoin.Worker) int64 { return parallel(w, root) },
		Rival:    func(w *rival.Worker) int64 { return onRival(w, root) },
	}
}
