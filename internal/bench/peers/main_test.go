package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/bench/peers/contest"
)

// Figures are kept by name, so two rows of one name would overwrite each other.
func TestRowsHaveDistinctNamesAndMeansHaveRows(t *testing.T) {
	names := map[string]bool{}
	for _, suite := range suites {
		groups := map[string]bool{}
		for _, row := range suite.Rows {
			name := suite.Name + "/" + row.Name
			require.False(t, names[name], name)
			names[name], groups[row.Group] = true, true
		}
		for _, mean := range suite.Means {
			require.Contains(t, groups, mean.Group, suite.Name)
		}
	}
}

func TestLoopCheckPassesOnlyAfterARun(t *testing.T) {
	for _, call := range loopCalls() {
		magpie, serial := call.contestants(counting(3000), triple, 2, 2)
		for _, c := range []contest.Contestant{magpie, serial} {
			c.Run()
			require.NoError(t, c.Check(), call.name)
			c.Setup()
			require.Error(t, c.Check(), call.name)
		}
	}
}
