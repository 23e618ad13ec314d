package contest

import (
	"fmt"
	"math"

	"github.com/magpie/magpie/internal/bench/measure"
)

// A Verdict sets one measurement against its target.
type Verdict struct {
	Outcome string
	Goal    string // empty if there is no target, or nothing was measured
	Met     bool
}

// Status is "met", "missed", or empty where there is no goal.
func (v Verdict) Status() string {
	switch {
	case v.Goal == "":
		return ""
	case v.Met:
		return "met"
	}
	return "missed"
}

func (v Verdict) String() string {
	if v.Goal == "" {
		return v.Outcome
	}
	return fmt.Sprintf("%s (target %s: %s)", v.Outcome, v.Goal, v.Status())
}

// Judge returns a verdict for each of the row's targets and each figure.
func (row Row) Judge(result Result) []Verdict {
	var verdicts []Verdict
	for _, t := range row.Targets {
		verdicts = append(verdicts, t.judge(result.Against(t.Peer)))
	}
	for _, score := range result {
		for _, f := range score.Figures {
			v := Verdict{Outcome: measure.Digits(f.Value) + " " + f.Name}
			if score.Name != Magpie {
				v.Outcome = score.Name + ": " + v.Outcome
			}
			if f.AtMost != nil {
				v.Goal, v.Met = "≤ "+measure.Digits(*f.AtMost), f.Value <= *f.AtMost
			} else if f.AtLeast != nil {
				v.Goal, v.Met = "≥ "+measure.Digits(*f.AtLeast), f.Value >= *f.AtLeast
			}
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

// Judge gives the verdict on the geometric mean, which needs every row of the group.
// The results are keyed by row name.
func (m Mean) Judge(rows []Row, results map[string]Result) Verdict {
	return m.Target.judge(m.Times(rows, results))
}

// Times returns the geometric means of the times of Magpie and of the peer.
func (m Mean) Times(rows []Row, results map[string]Result) (magpie, peer float64, measured bool) {
	var logMagpie, logPeer, count float64
	for _, row := range rows {
		if row.Group != m.Group {
			continue
		}
		magpie, peer, ok := results[row.Name].Against(m.Target.Peer)
		if !ok {
			return 0, 0, false
		}
		logMagpie += math.Log(magpie)
		logPeer += math.Log(peer)
		count++
	}
	return math.Exp(logMagpie / count), math.Exp(logPeer / count), count > 0
}

// Against returns the times of Magpie and of the named peer.
func (r Result) Against(name string) (magpie, peer float64, measured bool) {
	ours, haveOurs := r.Find(Magpie)
	theirs, haveTheirs := r.Find(name)
	return ours.Nanos, theirs.Nanos, haveOurs && haveTheirs
}

func (t Target) judge(magpie, peer float64, measured bool) Verdict {
	if !measured {
		return Verdict{Outcome: t.Peer + " not measured"}
	}
	v := Verdict{Outcome: t.Outcome(magpie, peer)}
	if t.Binding() {
		v.Goal, v.Met = t.Goal(), t.Met(magpie, peer)
	}
	return v
}
