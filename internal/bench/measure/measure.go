// Package measure times rival pieces of code fairly: warmed up, interleaved so
// that a drifting machine affects all alike, and summarised by the median.
package measure

import (
	"context"
	"slices"
	"time"
)

// A Trial does its work once, checks the answer and returns the time that counts.
type Trial func() (time.Duration, error)

// A Plan says how often each trial runs: as often as fits in Budget, but at
// least MinRuns and at most MaxRuns times.
type Plan struct {
	MinRuns, MaxRuns int
	Budget           time.Duration
}

// Interleave runs each trial once to warm it up, then all of them in rounds,
// and returns each trial's times. The runs of a trial too slow to take part in
// every round are spread evenly over the rounds.
func Interleave(ctx context.Context, plan Plan, trials []Trial) ([][]time.Duration, error) {
	runs := make([]int, len(trials))
	// Each run revises the trial's count, since its first may have paid for a start-up.
	run := func(i int) (time.Duration, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		start := time.Now()
		took, err := trials[i]()
		fit := plan.Budget / max(time.Since(start), 1)
		runs[i] = max(plan.MinRuns, int(min(fit, time.Duration(plan.MaxRuns))))
		return took, err
	}
	for i := range trials {
		if _, err := run(i); err != nil {
			return nil, err
		}
	}
	times := make([][]time.Duration, len(trials))
	for round := range plan.MaxRuns {
		for turn := range trials {
			i := (turn + round) % len(trials) // a different trial opens each round
			if len(times[i])*plan.MaxRuns >= (round+1)*runs[i] {
				continue
			}
			took, err := run(i)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
		}
	}
	return times, nil
}

// A Summary condenses the times of one trial.
type Summary struct {
	Nanos  float64 `json:"median_ns"` // median time of one operation
	Spread float64 `json:"spread"`    // half the interquartile range, as a share of the median
	Runs   int     `json:"runs"`
}

// Summarize condenses one or more times, each of which covers ops operations.
func Summarize(times []time.Duration, ops int) Summary {
	sorted := slices.Sorted(slices.Values(times))
	median := max(quantile(sorted, 0.5), 1) // a coarse clock can read zero, and ratios divide by this
	return Summary{
		Nanos:  median / float64(max(ops, 1)),
		Spread: (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 2 / median,
		Runs:   len(times),
	}
}

func quantile(sorted []time.Duration, q float64) float64 {
	at := q * float64(len(sorted)-1)
	below := int(at)
	above := min(below+1, len(sorted)-1)
	return float64(sorted[below]) + (at-float64(below))*float64(sorted[above]-sorted[below])
}
