package sizing

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched"
)

// These are the assumptions of the prediction, and tune nothing.
const (
	// Loops and sorts split more finely on more workers; Predict has them split for this many.
	predictedWidth = 256

	// Costs that a real run pays and a measured one does not, set on the high side.
	stealCost = 2 * time.Microsecond
	wakeCost  = 100 * time.Microsecond

	// The bounds that TooFine and SerialDominates document.
	fineTask       = 100 * time.Nanosecond
	lowParallelism = 10
)

// Prediction is the shape of one run of a fork/join function.
type Prediction struct {
	Work   time.Duration // the time of all its tasks, which is the time on one worker
	Span   time.Duration // the longest chain of steps that wait for each other
	Serial time.Duration // the part of Span that is outside every fork, loop and scope
	Forks  int

	chainForks int // the most forks along any chain
}

// Predict runs f once, on the calling goroutine, and times it between forks. It
// returns f's error, as [forkjoin.Run] would.
//
// Pass [forkjoin.In] to the loops and sorts inside f; one without it is a job of
// its own and counts as serial. Tasks run one at a time, so they must not wait
// for each other. Timing adds about 100 ns to each fork, most of which Predict
// subtracts.
func Predict(ctx context.Context, f func(*forkjoin.Worker) error) (Prediction, error) {
	m, err := sched.Measure(ctx, predictedWidth, func(w *sched.Worker) error { return f(sched.Public[forkjoin.Worker](w)) })
	if err != nil {
		return Prediction{}, err
	}
	return Prediction{m.Work, m.Path.Span, m.Serial, m.Forks, m.Path.Forks}, nil
}

// Parallelism is Work / Span: no number of cores gives a greater speed-up.
func (p Prediction) Parallelism() float64 {
	if p.Span <= 0 {
		return 1
	}
	return float64(p.Work) / float64(p.Span)
}

// Speedup returns the range of speed-up over one worker to expect on that many
// cores. The high end is the lesser of cores and Parallelism. The low end is the
// bound of a greedy scheduler, (Work − Span)/cores + Span, plus a steal for each
// fork along the way. Neither knows about memory bandwidth or locks.
func (p Prediction) Speedup(cores int) (low, high float64) {
	if cores <= 1 || p.Forks == 0 || p.Work <= 0 {
		return 1, 1
	}
	burden := wakeCost + time.Duration(p.chainForks)*stealCost
	slowest := float64(p.Work-p.Span)/float64(cores) + float64(p.Span+burden)
	return float64(p.Work) / slowest, min(float64(cores), p.Parallelism())
}

// TooFine reports whether tasks average under 100 ns. They may still scale well,
// but forking takes a share of every core that plain calls would not.
func (p Prediction) TooFine() bool {
	return p.Forks > 0 && p.Work/time.Duration(p.Forks) < fineTask
}

// SerialDominates reports whether a serial part keeps Parallelism under 10.
func (p Prediction) SerialDominates() bool { return p.Parallelism() < lowParallelism }

// String describes the prediction, and what holds the function back.
func (p Prediction) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "work %v, span %v, parallelism %.1f, %d forks", p.Work, p.Span, p.Parallelism(), p.Forks)
	for _, cores := range []int{2, 8, 64} {
		low, high := p.Speedup(cores)
		fmt.Fprintf(&b, "\non %d cores: %.1f× to %.1f×", cores, low, high)
	}
	switch {
	case !p.SerialDominates():
	case p.Forks == 0:
		b.WriteString("\nit never forks: pass forkjoin.In(w) to its loops and sorts")
	case 2*p.Serial >= p.Span:
		fmt.Fprintf(&b, "\na serial part dominates: %v runs outside every fork", p.Serial)
	default:
		fmt.Fprintf(&b, "\na serial part dominates: one chain of tasks takes %v; split its longest steps", p.Span)
	}
	if p.TooFine() {
		fmt.Fprintf(&b, "\ntasks are too fine: %v a fork; do the last few levels with plain calls", p.Work/time.Duration(p.Forks))
	}
	return b.String()
}
