//go:build simulate

package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	serveOneRun()
	m.Run()
}

// floors holds, for the rows that start so, a speed-up at 192 cores about 8% under
// the one that they reach. Any change to the scheduler moves a figure by a few
// percent, and a line that every range or task writes moves it by far more.
var floors = map[string]float64{
	"For, 100 ms":          147,
	"For, 10 ms":           62,
	"Fold":                 146,
	"IndexFunc":            56,
	"Join,":                141,
	"Scope, the same tree": 125,
	"Scope, one spawner":   145,
	"Graph, a fan":         110,
}

func TestNoRowHasANewHotLine(t *testing.T) {
	for name, floor := range floors {
		t.Run(name, func(t *testing.T) {
			results, err := rowNamed(t, name).measure([]int{192})
			require.NoError(t, err)
			var stalls strings.Builder
			printStalls(&stalls, results[0].Report, 5)
			require.GreaterOrEqual(t, results[0].speedup, floor, stalls.String())
		})
	}
}

func rowNamed(t *testing.T, prefix string) row {
	i := slices.IndexFunc(rows, func(r row) bool { return strings.HasPrefix(r.name, prefix) })
	require.GreaterOrEqual(t, i, 0, "no row starts with %q", prefix)
	return rows[i]
}

func TestTheSchedulerGivesTheSameFiguresOnEveryRun(t *testing.T) {
	for _, name := range []string{"For, 10 ms", "Scope, one spawner"} {
		t.Setenv("GOGC", "off")
		first, err := runAfresh(runKey{rowNamed(t, name).name, 64})
		require.NoError(t, err)
		t.Setenv("GOGC", "5")
		second, err := runAfresh(runKey{rowNamed(t, name).name, 64})
		require.NoError(t, err)
		require.Equal(t, first, second, name)
	}
}

func TestARowMustReachItsTargetsAndKeepMostOfItsBest(t *testing.T) {
	require.True(t, met([]result{{speedup: 10, target: 10}, {speedup: 9}}))
	require.False(t, met([]result{{speedup: 10, target: 11}, {speedup: 20}}))
	require.False(t, met([]result{{speedup: 10}, {speedup: 9.5}, {speedup: 8.9}}))
}

func TestTheTableMarksEachRowOnce(t *testing.T) {
	var out strings.Builder
	require.NoError(t, (&table{rows: regexp.MustCompile("^For, 10 ms"), cores: []int{2, 16}}).print(&out))
	printRow(&out, "slow", []result{{speedup: 1, target: 2}})
	require.Equal(t, []string{"met", "missed"}, regexp.MustCompile(`\b(met|missed)\b`).FindAllString(out.String(), -1))
}
