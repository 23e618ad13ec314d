package benchcmd

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/internal/bench/workload"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func bench(ctx context.Context, args string) (string, error) {
	cmd := Command()
	var out bytes.Buffer
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs(strings.Fields(args))
	err := cmd.ExecuteContext(ctx)
	return out.String(), err
}

func benchJSON(t *testing.T, args string) report {
	t.Helper()
	out, err := bench(t.Context(), "--json "+args)
	require.NoError(t, err)
	var r report
	require.NoError(t, json.Unmarshal([]byte(out), &r))
	return r
}

func TestTableShowsEveryStrategyWithin80Columns(t *testing.T) {
	out, err := bench(t.Context(), "--runs 1 --workers 1,3 fib=12 tree=500 nqueens=6 skynet=2 matmul=64 sort=1000 deque=1000 wake")
	require.NoError(t, err)
	for _, want := range append(strategyNames(), "GOMAXPROCS", "\nfib=12\n", "ns/fork", "balance", "push+pop", "fork→steal") {
		require.Contains(t, out, want)
	}
	_, tables, _ := strings.Cut(out, "\n")
	for line := range strings.Lines(tables) {
		require.LessOrEqual(t, utf8.RuneCountInString(line), 81, line)
	}
}

// The clock is synctest's, so every figure is exact.
func TestFiguresOfAJobWithKnownWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := benchJSON(t, "--runs 2 --workers 3 --strategies static-split,stealing sleep-balanced=12")
		require.NotEmpty(t, r.Machine.CPU)
		require.Len(t, r.Results, 3)
		plain, stolen, static := r.Results[0], r.Results[1], r.Results[2]
		require.Equal(t, []float64{12e6, 12e6}, plain.Samples)
		require.Equal(t, "static-split", static.Strategy)
		require.InDelta(t, 2, *static.Speedup, 1e-9, "one worker of three gets half of the leaves")
		require.InDelta(t, 2.0/3, *static.Efficiency, 1e-9)
		require.InDelta(t, 3, *stolen.Speedup, 1e-9)
		require.InDelta(t, 1, *stolen.Balance, 1e-9)
		require.GreaterOrEqual(t, *stolen.Steals, 2.0)
	})
}

func TestIdleWorkersLowerTheBalance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := benchJSON(t, "--runs 1 --workers 4 --strategies stealing sleep-loop=1")
		require.InDelta(t, 0.25, *r.Results[1].Balance, 1e-9)
	})
}

// benchstat takes a table's first column as its baseline, and warns unless every column has the same rows,
// with at least six samples in each cell.
func TestBenchstatTablesAreWholeAndStartWithSerial(t *testing.T) {
	out, err := bench(t.Context(), "--benchstat --workers 1,3 --strategies stealing,static-split deque=100 fib=10 sort=100")
	require.NoError(t, err)
	line := regexp.MustCompile(`^BenchmarkMagpie/workload=\w+/size=\d+/(\S+)/workers=(\d)\t1\t[\d.]+ ns/op$`)
	var got []string
	for _, table := range strings.Split(out, "\nworkload: ")[1:] {
		lines := strings.Split(strings.TrimSpace(table), "\n")
		var cells []string
		for _, text := range lines[1:] {
			cells = append(cells, line.ReplaceAllString(text, "$1@$2"))
		}
		cells = slices.Compact(cells)
		require.Len(t, lines[1:], benchstatRuns*len(cells))
		got = append(got, lines[0]+": "+strings.ReplaceAll(strings.Join(cells, " "), "strategy=", ""))
	}
	require.Equal(t, []string{
		"deque=100: operation=push+pop@1 operation=steal@1 operation=steal@3",
		"fib=10: serial@1 stealing@1 static-split@1 serial@3 stealing@3 static-split@3",
		"sort=100: serial@1 stealing@1 serial@3 stealing@3",
	}, got)
}

func TestTraceFileHoldsEvents(t *testing.T) {
	t.Chdir(t.TempDir())
	benchJSON(t, "--runs 1 --workers 2 --strategies stealing --trace trace.json fib=10")
	text, err := os.ReadFile("trace.json")
	require.NoError(t, err)
	var trace struct{ TraceEvents []any }
	require.NoError(t, json.Unmarshal(text, &trace))
	require.NotEmpty(t, trace.TraceEvents)
}

func TestWrongAnswerIsAnError(t *testing.T) {
	work := workload.Fib(5)
	_, err := subject{Instance: work}.trial(1, func() (int64, error) { return 6, nil })()
	require.EqualError(t, err, "wrong answer: got 6, want 5")
}

func TestBadArgumentsAreRefusedBeforeAnythingRuns(t *testing.T) {
	for args, want := range map[string]string{
		"fib tree=99999999999":  "tree takes a whole number from 1 to 50000000",
		"fib=90":                `from 1 to 45, not "90"`,
		"sort=-1":               "from 1 to",
		"fib=":                  `not ""`,
		"matmul=100":            "power of two",
		"uts-t1=5":              "takes no size",
		"fibb":                  `no workload is named "fibb"`,
		"--workers 1,0":         "from 1 to 1024, not 0",
		"--strategies steal":    "choose from serial, stealing",
		"--runs -1":             "--runs takes",
		"--shape round":         "choose from uniform",
		"--json --benchstat":    "none of the others",
		"--trace no/such/place": "no/such",
	} {
		out, err := bench(t.Context(), args)
		require.ErrorContains(t, err, want, args)
		require.Empty(t, out, args)
	}
}

func TestCancellationDoesNotWaitForARun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*nap)
		defer cancel()
		start := time.Now()
		_, err := bench(ctx, "sleep-balanced=1000")
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Equal(t, 10*nap, time.Since(start))
		time.Sleep(1000 * nap) // lets the abandoned run end
	})
}
