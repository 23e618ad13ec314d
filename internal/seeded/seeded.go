// Package seeded runs property tests on the same cases every time.
package seeded

import (
	"flag"
	"os"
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
