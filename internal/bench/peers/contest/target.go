package contest

import (
	"fmt"
	"time"

	"github.com/magpie/magpie/internal/bench/measure"
)

// A Target is what Magpie's time should be beside one peer's.
type Target struct {
	Peer  string
	lead  float64 // the least peer time ÷ Magpie time; 0 reports the ratio and sets no target
	slack time.Duration
	style style
}

type style int

const (
	timesFaster style = iota
	timesAsLong
	shareOfSpeed
)

// Faster asks for at least times the peer's speed.
func Faster(times float64, peer string) Target {
	return Target{Peer: peer, lead: times}
}

// Within asks for at most times the peer's time, plus slack.
func Within(times float64, peer string, slack time.Duration) Target {
	return Target{Peer: peer, lead: 1 / times, slack: slack, style: timesAsLong}
}

// Share asks for at least a share, such as 0.9, of the peer's speed.
func Share(share float64, peer string) Target {
	return Target{Peer: peer, lead: share, style: shareOfSpeed}
}

// Beside reports the ratio to the peer, and asks for nothing.
func Beside(peer string) Target { return Target{Peer: peer} }

// Binding reports whether t can be missed.
func (t Target) Binding() bool { return t.lead > 0 }

// IsRace reports whether the peer is a rival to beat, and not a bound to come near.
func (t Target) IsRace() bool { return t.style == timesFaster && t.Peer != Ceiling }

// Met reports whether the two times, in nanoseconds, meet t.
func (t Target) Met(magpie, peer float64) bool {
	return (magpie-float64(t.slack))*t.lead <= peer
}

// Goal words the target, to be read after Outcome.
func (t Target) Goal() string {
	switch {
	case t.style == shareOfSpeed:
		return fmt.Sprintf("≥ %.3g%%", 100*t.lead)
	case t.style == timesFaster:
		return fmt.Sprintf("≥ %.3g×", t.lead)
	case t.slack > 0:
		return fmt.Sprintf("≤ %.3g× + %v", 1/t.lead, t.slack)
	}
	return fmt.Sprintf("≤ %.3g×", 1/t.lead)
}

// Outcome words the ratio of the two times in the target's own terms.
func (t Target) Outcome(magpie, peer float64) string {
	switch t.style {
	case shareOfSpeed:
		return fmt.Sprintf("%.1f%% of %s", 100*peer/magpie, t.Peer)
	case timesAsLong:
		return fmt.Sprintf("%s× the time of %s", measure.Digits(magpie/peer), t.Peer)
	}
	return fmt.Sprintf("%s× %s", measure.Digits(peer/magpie), t.Peer)
}
