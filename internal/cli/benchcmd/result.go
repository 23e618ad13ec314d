package benchcmd

import (
	"runtime"
	"time"

	"github.com/magpie/magpie/internal/bench/measure"
)

// A result is one line of the report. Figures that do not apply to it are nil.
type result struct {
	Workload string `json:"workload"`
	Strategy string `json:"strategy"`
	Workers  int    `json:"workers"`
	measure.Summary
	Samples      []float64 `json:"samples_ns"`
	Speedup      *float64  `json:"speedup,omitempty"`
	Efficiency   *float64  `json:"efficiency,omitempty"`
	NanosPerFork *float64  `json:"ns_per_fork,omitempty"`
	Steals       *float64  `json:"steals,omitempty"`
	FailedSteals *float64  `json:"failed_steals,omitempty"`
	Balance      *float64  `json:"balance,omitempty"`
}

// An entry is a result still to be measured.
type entry struct {
	result
	ops       int // operations in one trial
	trial     measure.Trial
	finishers []func() error // add figures, once the times of this entry and those before it are known
}

func newEntry(strategy string, workers, ops int, trial measure.Trial) *entry {
	return &entry{result: result{Strategy: strategy, Workers: workers}, ops: ops, trial: trial}
}

func (e *entry) finish(workload string, times []time.Duration) error {
	e.Workload, e.Summary = workload, measure.Summarize(times, e.ops)
	for _, took := range times {
		e.Samples = append(e.Samples, float64(took)/float64(e.ops))
	}
	for _, finish := range e.finishers {
		if err := finish(); err != nil {
			return err
		}
	}
	return nil
}

// relateTo sets the figures that compare r with the serial code.
func (r *result) relateTo(serial result, forks int64) {
	r.Speedup = new(serial.Nanos / r.Nanos)
	r.Efficiency = new(*r.Speedup / float64(r.Workers))
	if forks > 0 {
		// Workers beyond the cores add no processor time.
		cores := min(r.Workers, runtime.GOMAXPROCS(0))
		r.NanosPerFork = new((r.Nanos*float64(cores) - serial.Nanos) / float64(forks))
	}
}
