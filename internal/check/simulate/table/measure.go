//go:build simulate

package main

import (
	"fmt"

	"github.com/magpie/magpie/internal/check/simulate"
)

type waitGroup = simulate.WaitGroup

// mostOf is the share that a row must keep: of its own best at fewer cores, and of For's speed-up.
const mostOf = 0.9

// A result is a row's run on one machine.
type result struct {
	simulate.Report
	speedup float64
	target  float64 // 0 if the row has none at this size
}

// measure runs r at each of the core counts.
func (r row) measure(coreCounts []int) (results []result, _ error) {
	var baseline simulate.Report
	for _, cores := range coreCounts {
		report, err := r.run(cores)
		if err != nil {
			return nil, err
		}
		res := result{report, report.Speedup(), r.targets[cores]}
		if r.overOneCore {
			if baseline, err = r.run(1); err != nil {
				return nil, err
			}
			res.speedup = float64(baseline.Elapsed) / float64(report.Elapsed)
		}
		if r.likeFor && rows[0].targets[cores] > 0 {
			if baseline, err = rows[0].run(cores); err != nil {
				return nil, err
			}
			res.target = mostOf * baseline.Speedup()
		}
		results = append(results, res)
	}
	return results, nil
}

// finished spares repeats of the runs that others are compared with.
var finished = map[runKey]simulate.Report{}

func (r row) run(cores int) (simulate.Report, error) {
	key := runKey{r.name, cores}
	if _, ok := finished[key]; !ok {
		report, err := runAfresh(key)
		if err != nil {
			return report, fmt.Errorf("%s, at %d cores: %w", r.name, cores, err)
		}
		finished[key] = report
	}
	return finished[key], nil
}

// met reports whether results, in order of cores, reach their targets and never fall far.
func met(results []result) bool {
	best := 0.0
	for _, r := range results {
		if r.speedup < max(r.target, mostOf*best) {
			return false
		}
		best = max(best, r.speedup)
	}
	return true
}
