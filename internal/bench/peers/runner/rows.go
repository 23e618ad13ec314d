package runner

import (
	"time"

	"github.com/magpie/magpie/internal/bench/peers/contest"
)

// OverRows enters Rayon to make a call over pairs, each a uint64 key and value.
// It sends "load rows PATH", and then "rows CALL" for each run.
//
// For Reduce, Count and Distinct, want is the wrapping sum of (key + 1) × total,
// where Distinct's totals are 1. For Select it is the median key.
func OverRows(pairs *Input, call string, want uint64) contest.Contestant {
	rows := *pairs
	rows.kind = "rows"
	c := Rayon.Contestant("rows "+call, int64(want>>1))
	run := c.Timed
	c.Timed = func() (time.Duration, error) {
		if err := Rayon.load(&rows); err != nil {
			return 0, err
		}
		return run()
	}
	return c
}
