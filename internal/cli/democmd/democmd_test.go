package democmd

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/fatih/color"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/sortinput"
)

func TestMain(m *testing.M) {
	color.NoColor = true // even if the tests write to a terminal
	goleak.VerifyTestMain(m)
}

func runDemo(t *testing.T, args string) (string, error) {
	cmd := Command()
	var out bytes.Buffer
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs(strings.Fields(args))
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func TestEachSortGetsARowForEachWorker(t *testing.T) {
	out, err := runDemo(t, "--size 20000 --workers 3 --shape zipf --seed 7")
	require.NoError(t, err)
	require.Contains(t, out, "20,000 integers, zipf, 3 workers\n")
	for _, a := range algorithms() {
		require.Regexp(t, regexp.QuoteMeta(a.title)+`: .*× speed-up.*\n(\d [█▒·]{73} +\d+%\n){3}`, out)
	}
}

func TestSortsHandleEveryShape(t *testing.T) {
	for _, shape := range sortinput.Numbers[int]() {
		for _, n := range []int{1, 3*cutoff + 1} {
			d := newDemo(shape.Make(n, 1))
			for _, a := range algorithms() {
				_, err := d.sort(t.Context(), a)
				require.NoError(t, err, "%s of %d, %s", a.title, n, shape.Name)
			}
		}
	}
}

func TestWrongResultIsAnError(t *testing.T) {
	_, err := newDemo([]int{2, 1}).sort(t.Context(), algorithm{sort: func(*forkjoin.Worker, []int) {}})
	require.ErrorContains(t, err, "differs")
}

func TestTimelineDrawsEachStateWhereItHappened(t *testing.T) {
	const ms = time.Millisecond
	spans := []forkjoin.Span{
		{Worker: 0, State: forkjoin.Working, End: 100 * ms},
		{Worker: 1, State: forkjoin.Asleep, End: 25 * ms},
		{Worker: 1, State: forkjoin.Stealing, Start: 25 * ms, End: 25*ms + time.Microsecond},
		{Worker: 1, State: forkjoin.Working, Start: 26 * ms, End: 72 * ms},
	}
	require.Equal(t, ""+
		"0 ██████████ 100%\n"+
		"1 ··▒████···  46%\n"+
		"2 ··········   0%\n", timeline(spans, 3, 17))
}

func TestNarrowTerminalsAreNotOverrun(t *testing.T) {
	for width := 10; width < 40; width++ {
		text := legend(width) + timeline([]forkjoin.Span{{End: time.Second}}, 12, width)
		for line := range strings.Lines(text) {
			require.LessOrEqual(t, utf8.RuneCountInString(line)-1, width, line)
		}
	}
}

func TestTraceFileHoldsEvents(t *testing.T) {
	t.Chdir(t.TempDir())
	out, err := runDemo(t, "--size 10000 --algorithm quick --trace trace.json")
	require.NoError(t, err)
	require.NotContains(t, out, "merge")
	text, err := os.ReadFile("trace.json")
	require.NoError(t, err)
	var trace struct{ TraceEvents []any }
	require.NoError(t, json.Unmarshal(text, &trace))
	require.NotEmpty(t, trace.TraceEvents)
}

func TestBadFlagsAreRefusedBeforeAnythingRuns(t *testing.T) {
	for args, want := range map[string]string{
		"--size 2000000000":  "from 1 to 50000000",
		"--size 0":           "from 1 to",
		"--algorithm bubble": "choose from merge, quick, sort",
		"--algorithm=":       "needs a name",
		"--shape round":      "choose from uniform",
		"--workers -1":       "--workers",
	} {
		out, err := runDemo(t, args)
		require.ErrorContains(t, err, want, args)
		require.Empty(t, out, args)
	}
}
