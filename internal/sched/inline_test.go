//go:build !explore && !simulate

package sched

import (
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAtomicsAreInlinedOnTheHotPaths(t *testing.T) {
	listing, err := exec.Command("go", "build", "-gcflags=-S", ".", "../../deque", "../../forkjoin/testdata/user").CombinedOutput()
	require.NoError(t, err, "%s", listing)
	require.Contains(t, string(listing), "sched.(*Worker).reviewCredit STEXT")
	require.Empty(t, regexp.MustCompile(`CALL\ssync/atomic\.\(\*(Bool|U?[iI]nt\d\d)\)\.(Load|Store|Add)`).FindAllString(string(listing), 3))
}
