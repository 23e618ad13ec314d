package contest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func children(t *testing.T) (ids []string) {
	lists, err := filepath.Glob("/proc/self/task/*/children")
	require.NoError(t, err)
	if len(lists) == 0 {
		t.Skip("this kernel does not list children")
	}
	for _, list := range lists {
		text, _ := os.ReadFile(list) // a thread may have ended
		ids = append(ids, strings.Fields(string(text))...)
	}
	return ids
}

func TestBusyProcessLastsAsLongAsTheRow(t *testing.T) {
	_, _, err := run(t, Row{Busy: true}, Contestant{Name: Magpie, Run: func() { require.Len(t, children(t), 1) }})
	require.NoError(t, err)
	require.Empty(t, children(t))
}

func TestCPUTimeIsReportedWhereItIsKnown(t *testing.T) {
	const work = 2 * time.Millisecond
	spin := func() {
		for start := cpuTime(); cpuTime()-start < work; {
			continue
		}
	}
	result, _, err := run(t, Row{CPU: true}, Contestant{Name: Magpie, Run: spin}, Contestant{Name: "peer", Run: spin, Remote: true})
	require.NoError(t, err)
	require.GreaterOrEqual(t, result[0].CPUNanos, float64(work))
	require.Contains(t, result[0].String(), ", CPU ")
	require.Zero(t, result[1].CPUNanos)
}
