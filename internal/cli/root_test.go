package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

// beMagpie, set in the environment, makes the test binary act as the command.
const beMagpie = "MAGPIE_TEST_BE_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(beMagpie) != "" {
		os.Exit(Main(""))
	}
	goleak.VerifyTestMain(m)
}

func runRoot(t *testing.T, version string, args ...string) (stdout, stderr string, status int) {
	var out, errOut strings.Builder
	root := newRoot(version)
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(&errOut)
	status = execute(t.Context(), root)
	return out.String(), errOut.String(), status
}

func TestVersionComesFromTheLinkerOrTheBuild(t *testing.T) {
	out, _, _ := runRoot(t, "v1.2.3", "--version")
	require.Equal(t, "magpie version v1.2.3\n", out)
	out, _, _ = runRoot(t, "", "--version")
	require.Equal(t, "magpie version (devel)\n", out)
}

func TestShellCompletion(t *testing.T) {
	out, _, status := runRoot(t, "", "completion", "bash")
	require.Zero(t, status)
	require.Contains(t, out, "__start_magpie")
	out, _, _ = runRoot(t, "", "__complete", "sort", "--hea")
	require.Contains(t, out, "--header")
}

func TestEveryCommandHasAnExample(t *testing.T) {
	commands := newRoot("").Commands()
	require.NotEmpty(t, commands)
	for _, cmd := range commands {
		require.Contains(t, cmd.Example, cmd.CommandPath())
	}
}

func TestErrorsAreOneLineAndStatusTwo(t *testing.T) {
	out, errOut, status := runRoot(t, "", "sort", "--sideways")
	require.Empty(t, out)
	require.Equal(t, "magpie sort: unknown flag: --sideways (see magpie sort --help)\n", errOut)
	require.Equal(t, 2, status)
}
