package sortcmd

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	birds    = "../../../testdata/birds.txt"
	readings = "../../../testdata/readings.txt"
)

func run(t *testing.T, stdin string, args ...string) (stdout, stderr string, err error) {
	var out, errOut strings.Builder
	cmd := Command()
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs(append([]string{}, args...))
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&errOut)
	err = cmd.ExecuteContext(t.Context())
	return out.String(), errOut.String(), err
}

func TestFlagsChooseTheOrder(t *testing.T) {
	for args, want := range map[string]string{
		"":                  "10 2 9 9",
		"-r":                "9 9 2 10",
		"-n":                "2 9 9 10",
		"-nru --workers 3":  "10 9 2",
		"-n --header 1":     "9 2 9 10",
		birds:               "avocet bittern curlew dunlin heron jackdaw kestrel magpie magpie robin swift wren",
		"-nu - " + readings: "-3 -0.75 1e-3 0.25 2 7 9 10 12.5 42 1200 98765.4 18446744073709551615 6.02e23",
	} {
		out, errOut, err := run(t, "9\n10\n2\n9\n", strings.Fields(args)...)
		require.NoError(t, err)
		require.Equal(t, strings.ReplaceAll(want, " ", "\n")+"\n", out, args)
		require.Empty(t, errOut)
	}
}

func TestOutputMayBeAnInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	require.NoError(t, os.WriteFile(path, []byte("c\na\n"), 0o600))
	out, _, err := run(t, "b\n", "-o", path, path, "-")
	require.NoError(t, err)
	require.Empty(t, out)

	_, _, err = run(t, "", "-nr", "-o", path, path)
	require.ErrorContains(t, err, "is not a number")
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "a\nb\nc\n", string(got))
}

func TestBadFlagsAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"--header=-1":       "--header takes",
		"--workers=-1":      "--workers: ",
		"--max-memory=lots": `not "lots"`,
		"--max-memory=100":  "limit of 100 B (raise it with --max-memory)",
		"--output=":         "cannot write",
		"--trace=no/such":   "cannot write no/such",
	} {
		out, _, err := run(t, "", args, birds)
		require.ErrorContains(t, err, want)
		require.Empty(t, out)
	}
}

func TestStatsShowEachPhaseAndSteals(t *testing.T) {
	out, stats, err := run(t, "b\na\n", "--stats", "--workers", "3")
	require.NoError(t, err)
	require.Equal(t, "a\nb\n", out)
	const figures = ` +\d+\.\d +\d+ +\d+\n`
	require.Regexp(t, `^2 lines, 4 B, workers: 3\nphase +ms +forks +steals\n`+
		`read`+figures+`parse`+figures+`sort`+figures+`write`+figures+`total`+figures+`$`, stats)
}

func TestTraceRecordsTheSort(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trace.json")
	_, _, err := run(t, strings.Repeat("b\na\n", 50_000), "--trace", path, "--workers", "2")
	require.NoError(t, err)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var trace struct{ TraceEvents []struct{ Ph string } }
	require.NoError(t, json.Unmarshal(text, &trace))
	require.Contains(t, trace.TraceEvents, struct{ Ph string }{"X"})
}
