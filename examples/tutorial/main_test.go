package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestBothHeightsAgreeAndTheRunIsPredictedAndTraced(t *testing.T) {
	var out, trace strings.Builder
	require.NoError(t, run(t.Context(), lopsided(15), &out, &trace))
	require.Contains(t, out.String(), "height 15 serially 15")
	require.Contains(t, out.String(), "1596 forks")
	require.Contains(t, trace.String(), `"name":"task"`)
}
