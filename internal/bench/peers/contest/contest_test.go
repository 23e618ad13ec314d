package contest

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/bench/measure"
)

func taking(name string, took time.Duration) Contestant {
	return Contestant{Name: name, Timed: func() (time.Duration, error) { return took, nil }}
}

func run(t *testing.T, row Row, field ...Contestant) (Result, []*Missing, error) {
	row.Prepare = func() ([]Contestant, error) { return field, nil }
	return row.Measure(t.Context(), measure.Plan{MinRuns: 3, MaxRuns: 3}, func(string) bool { return false })
}

func TestTargetsAreJudgedInTheirOwnTerms(t *testing.T) {
	for want, target := range map[string]Target{
		"0.500× peer":                                           Beside("peer"),
		"0.500× peer (target ≥ 0.5×: met)":                      Faster(0.5, "peer"),
		"0.500× peer (target ≥ 2×: missed)":                     Faster(2, "peer"),
		"50.0% of peer (target ≥ 90%: missed)":                  Share(0.9, "peer"),
		"2.00× the time of peer (target ≤ 3×: met)":             Within(3, "peer", 0),
		"2.00× the time of peer (target ≤ 1.1× + 91ns: met)":    Within(1.1, "peer", 91),
		"2.00× the time of peer (target ≤ 1.1× + 89ns: missed)": Within(1.1, "peer", 89),
	} {
		row := Row{Targets: []Target{target}}
		result, _, err := run(t, row, taking(Magpie, 200), taking("peer", 100))
		require.NoError(t, err)
		require.Equal(t, want, row.Judge(result)[0].String())
	}
}

func TestWrongAnswerFailsTheRow(t *testing.T) {
	peer := taking("peer", 1)
	peer.Check = func() error { return errors.New("not sorted") }
	_, _, err := run(t, Row{}, taking(Magpie, 1), peer)
	require.EqualError(t, err, "peer: not sorted")
}

func TestTargetMustNameAContestant(t *testing.T) {
	_, _, err := run(t, Row{Targets: []Target{Faster(2, "rayon")}}, taking(Magpie, 1), taking("Rayon", 1))
	require.ErrorContains(t, err, `"rayon"`)
}

func TestRowGoesOnWithoutAMissingPeer(t *testing.T) {
	absent := &Missing{Peer: "peer", Install: "fetch it"}
	row := Row{Targets: []Target{Faster(2, "peer")}}
	result, missing, err := run(t, row, taking(Magpie, 1), Contestant{Name: "peer", Timed: func() (time.Duration, error) { return 0, absent }})
	require.NoError(t, err)
	require.Equal(t, []*Missing{absent}, missing)
	require.Equal(t, []Verdict{{Outcome: "peer not measured"}}, row.Judge(result))
}

func TestMeanIsGeometricAndNeedsEveryRow(t *testing.T) {
	lead := func(times float64) Result {
		return Result{{Name: Magpie, Summary: measure.Summary{Nanos: 10}}, {Name: "peer", Summary: measure.Summary{Nanos: 10 * times}}}
	}
	rows := []Row{{Name: "a", Group: "g"}, {Name: "b", Group: "g"}, {Name: "other"}}
	results := map[string]Result{"a": lead(18), "other": lead(100)}
	mean := Mean{Group: "g", Target: Faster(2, "peer")}
	require.Empty(t, mean.Judge(rows, results).Status())
	results["b"] = lead(0.5)
	require.Equal(t, "3.00× peer (target ≥ 2×: met)", mean.Judge(rows, results).String())
}
