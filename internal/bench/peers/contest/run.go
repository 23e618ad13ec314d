package contest

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/magpie/magpie/internal/bench/measure"
)

// A Result holds what was measured in one row, in the contestants' order.
type Result []Score

// A Score is one contestant's measurements.
type Score struct {
	Name string `json:"name"`
	measure.Summary
	CPUNanos float64  `json:"cpu_ns,omitempty"` // median CPU time of one operation, if the row asks for it
	Figures  []Figure `json:"figures,omitempty"`
}

// String gives the median time and its spread, and the CPU time if that was measured.
func (s Score) String() string {
	if s.CPUNanos == 0 {
		return s.Summary.String()
	}
	return fmt.Sprintf("%v, CPU %s", s.Summary, measure.Time(s.CPUNanos))
}

// Find returns the named contestant's score, if it took part.
func (r Result) Find(name string) (Score, bool) {
	i := slices.IndexFunc(r, func(s Score) bool { return s.Name == name })
	if i < 0 {
		return Score{}, false
	}
	return r[i], true
}

// Measure runs the row's contestants, but for those that skip selects, and fails
// if any gives a wrong answer. It also returns the peers that are not installed.
func (row Row) Measure(ctx context.Context, plan measure.Plan, skip func(name string) bool) (Result, []*Missing, error) {
	contestants, err := row.Prepare()
	if err != nil {
		return nil, nil, err
	}
	for _, c := range contestants {
		if c.Close != nil {
			defer c.Close()
		}
	}
	if err := row.checkNames(contestants); err != nil {
		return nil, nil, err
	}
	if row.Runs > 0 {
		plan.MinRuns, plan.MaxRuns = row.Runs, row.Runs
	}
	contestants = slices.DeleteFunc(contestants, func(c Contestant) bool { return skip(c.Name) })
	if row.Busy {
		stop, err := startBusyProcess()
		if err != nil {
			return nil, nil, err
		}
		defer stop()
	}
	cpuTimes := make([][]time.Duration, len(contestants))
	absent := make([]*Missing, len(contestants))
	trials := make([]measure.Trial, len(contestants))
	for i, c := range contestants {
		trials[i] = func() (time.Duration, error) {
			if absent[i] != nil {
				return 0, nil
			}
			took, err := c.run()
			if err != nil && !errors.As(err, &absent[i]) {
				return 0, fmt.Errorf("%s: %w", c.Name, err)
			}
			cpuTimes[i] = append(cpuTimes[i], took.cpu)
			return took.elapsed, nil
		}
	}
	times, err := measure.Interleave(ctx, plan, trials)
	if err != nil {
		return nil, nil, err
	}
	var result Result
	var missing []*Missing
	for i, c := range contestants {
		if absent[i] != nil {
			missing = append(missing, absent[i])
			continue
		}
		score := Score{Name: c.Name, Summary: measure.Summarize(times[i], c.Ops)}
		if row.CPU && !c.Remote && cpuTime() > 0 {
			score.CPUNanos = measure.Summarize(cpuTimes[i][1:], c.Ops).Nanos // the first run is the warm-up
		}
		if c.Figures != nil {
			score.Figures = c.Figures()
		}
		result = append(result, score)
	}
	return result, missing, nil
}

// checkNames catches a misspelt name, which would otherwise leave a target unjudged.
func (row Row) checkNames(contestants []Contestant) error {
	for _, t := range append([]Target{{Peer: Magpie}}, row.Targets...) {
		if !slices.ContainsFunc(contestants, func(c Contestant) bool { return c.Name == t.Peer }) {
			return fmt.Errorf("no contestant is named %q", t.Peer)
		}
	}
	return nil
}

// Once times one run of c, and checks its answer.
func (c Contestant) Once() (time.Duration, error) {
	took, err := c.run()
	return took.elapsed, err
}

// A cost is what one run took.
type cost struct{ elapsed, cpu time.Duration }

func (c Contestant) run() (took cost, err error) {
	if c.Setup != nil {
		c.Setup()
	}
	runtime.GC() // nobody pays for another's garbage
	cpuBefore := cpuTime()
	if c.Timed != nil {
		took.elapsed, err = c.Timed()
	} else {
		start := time.Now()
		c.Run()
		took.elapsed = time.Since(start)
	}
	took.cpu = cpuTime() - cpuBefore
	if err == nil && c.Check != nil {
		err = c.Check()
	}
	return took, err
}
