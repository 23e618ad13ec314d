// Package seeded runs property tests on the same cases every time.
package seeded

import (
	"flag"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// Check is rapid.Check with a fixed seed, unless -rapid.seed or RAPID_SEED names
// one. RAPID_SEED=0 asks for a random one.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" && os.Getenv("RAPID_SEED") == "" {
		require.NoError(t, seed.Value.Set("1"))
	}
	rapid.Check(t, property)
}

// CheckFew is Check on the given number of cases, for a slow property, unless
// -rapid.checks or RAPID_CHECKS names another.
func CheckFew(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue && os.Getenv("RAPID_CHECKS") == "" {
		require.NoError(t, checks.Value.Set(strconv.Itoa(cases)))
		defer func() { require.NoError(t, checks.Value.Set(checks.DefValue)) }()
	}
	Check(t, property)
}
