package report

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/bench/measure"
	"github.com/magpie/magpie/internal/bench/peers/contest"
)

var suites = []contest.Suite{{Name: "s", Title: "Suite", Rows: []contest.Row{
	{Name: "win <a|b>", Headline: true, Targets: []contest.Target{contest.Faster(2, "peer")}},
	{Name: "loss", Targets: []contest.Target{contest.Faster(2, "peer")}},
}}}

func repository(t *testing.T) (root string, read func(path string) string) {
	root = t.TempDir()
	require.NoError(t, os.CopyFS(root, fstest.MapFS{
		"README.md":                 {Data: []byte("above\n<!-- bench:headline -->\nstale\n<!-- /bench:headline -->\nbelow\n")},
		"docs/performance.md":       {Data: []byte("<!-- bench:charts --><!-- /bench:charts -->")},
		"internal/bench/peers/keep": {},
	}))
	return root, func(path string) string {
		text, err := os.ReadFile(filepath.Join(root, path))
		require.NoError(t, err)
		return strings.ReplaceAll(string(text), "\u00a0", " ")
	}
}

func beside(peerNanos float64) contest.Result {
	return contest.Result{
		{Name: contest.Magpie, Summary: measure.Summary{Nanos: 100}},
		{Name: "peer", Summary: measure.Summary{Nanos: peerNanos}},
	}
}

func publish(t *testing.T, root, row string, peerNanos float64, missing ...*contest.Missing) {
	record, err := Load(root)
	require.NoError(t, err)
	record.Set("s", row, beside(peerNanos), missing)
	require.NoError(t, record.Publish(root, suites))
}

func TestRunOfOneRowKeepsTheOthersAndShowsLosses(t *testing.T) {
	root, read := repository(t)
	publish(t, root, "win <a|b>", 300)
	publish(t, root, "loss", 50, &contest.Missing{Peer: "Java", Install: "get a JDK"})

	require.Contains(t, read("docs/performance.md"), "![Suite](charts/s.svg)")
	tables := read("docs/results.md")
	require.Contains(t, tables, `| win <a\|b> | 100 ns ±0% | 300 ns ±0% | 3.00× peer | ≥ 2×: met |`)
	require.Contains(t, tables, "| loss | 100 ns ±0% | 50.0 ns ±0% | 0.500× peer | ≥ 2×: **missed** |")
	require.Contains(t, tables, "| Java | not installed: get a JDK |")

	var svg struct {
		Texts []string `xml:"g>text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(read("docs/charts/s.svg")), &svg))
	require.Subset(t, svg.Texts, []string{"win <a|b>", "3.00× peer", "0.500× peer"})
}

func TestReadmeShowsTheWorstPassOfFiguresThatRepeat(t *testing.T) {
	root, read := repository(t)
	readme := func(peerNanos ...float64) string {
		record, err := Load(root)
		require.NoError(t, err)
		record.Versions["peer"] = "v1.2"
		record.Set("s", "win <a|b>", beside(peerNanos[0]), nil)
		for _, nanos := range peerNanos[1:] {
			record.Repeat("s", "win <a|b>", beside(nanos))
		}
		require.NoError(t, record.Publish(root, suites))
		return read("README.md")
	}
	text := readme(300, 280, 310)
	require.Regexp(t, `(?s)^above\n.*\| 2\.80× peer \|.*peer v1\.2.*\nbelow\n$`, text)
	require.NotContains(t, text, "stale")
	require.Equal(t, 1, strings.Count(text, "every row"))

	require.NotContains(t, readme(300), "× peer", "the passes of an earlier run are no repeat")
	require.NotContains(t, readme(235, 150, 230), "× peer")
	require.Contains(t, read("docs/results.md"), "1.50× peer, 2.30× peer, 2.35× peer")
}

func TestFiguresOfTwoMachinesAreNotMixed(t *testing.T) {
	root, _ := repository(t)
	elsewhere := NewRecord()
	elsewhere.Machine.CPU = "another CPU"
	require.NoError(t, elsewhere.Publish(root, suites))
	_, err := Load(root)
	require.ErrorContains(t, err, "another CPU")
}
