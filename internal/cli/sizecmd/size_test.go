package sizecmd_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/internal/cli/sizecmd"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func size(args string) (string, error) {
	var out strings.Builder
	cmd := sizecmd.Command()
	cmd.SetArgs(append([]string{}, strings.Fields(args)...))
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	err := cmd.Execute()
	return out.String(), err
}

func TestPrintsThePlanAndWhatDecidedIt(t *testing.T) {
	for args, want := range map[string]string{
		"--cores 3":                            "workers:    3 (decided by cores, for work that never waits)\n",
		"--cores 4 --wait 90ms --compute 10ms": "workers:    40 (decided by cores)\nqueue:      0 (give --budget to size one)\nthroughput: 400 tasks/s\n",
		"--cores 4 --wait 90ms --compute 10ms --downstream 10 --budget 500ms": "workers:    10 (decided by downstream)\nqueue:      40 (to finish within 500ms)\nthroughput: 100 tasks/s\n",
	} {
		out, err := size(args)
		require.NoError(t, err, args)
		require.Equal(t, want, out, args)
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"--cores 0":                                "--cores is 0",
		"--wait 1s":                                "compute",
		"--wait 1s --compute 0s":                   "compute time is 0s",
		"--wait 1s --compute 1s --downstream 0":    "downstream limit is 0",
		"--wait 1s --compute 1s --utilisation NaN": "utilisation is NaN",
		"--budget 1s":                              "needs --wait and --compute",
		"--samples 3":                              "needs a command",
		"--samples 0 -- true":                      "--samples is 0",
		"--wait 1s --compute 1s -- true":           "not both",
		"-- ./no-such-program":                     "measuring ./no-such-program",
	} {
		_, err := size(args)
		require.ErrorContains(t, err, want, args)
	}
}

func TestMeasuresACommand(t *testing.T) {
	if _, err := exec.LookPath("sleep"); err != nil {
		t.Skip(err)
	}
	out, err := size("--samples 2 --cores 8 --downstream 9 -- sleep 0.05")
	require.NoError(t, err)
	require.Contains(t, out, "ms waiting")
	require.Contains(t, out, "workers:    9 (decided by downstream)")
}
