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
	"For, 100 ms":          152,
	"For, 10 ms":           69,
	"Fold":                 150,
	"IndexFunc":            60,
	"Join,":                139,
	"Scope, the same tree": 128,
	"Scope, one spawner":   148,
	"Graph, a fan":         110, // this one varies more
	"JoinAll":              147,
	"192 callers":          161,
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
