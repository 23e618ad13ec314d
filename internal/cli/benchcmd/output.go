package benchcmd

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/magpie/magpie/internal/bench/measure"
)

// A report is everything measured so far.
type report struct {
	Machine measure.Machine `json:"machine"`
	Results []result        `json:"results"`
}

// A format gives the text that stands before, for and after the workloads. Any may be nil.
type format struct {
	header   func(measure.Machine) string
	workload func([]result) string
	footer   func(report) string
}

func (c *command) format() format {
	switch {
	case c.json:
		return format{footer: jsonReport}
	case c.benchstat:
		return format{header: benchstatHeader, workload: benchstatLines}
	}
	return format{header: func(m measure.Machine) string { return m.String() + "\n" }, workload: table}
}

// write writes what part makes of value, if the format has that part.
func write[T any](w io.Writer, part func(T) string, value T) error {
	if part == nil {
		return nil
	}
	_, err := io.WriteString(w, part(value))
	return err
}

func jsonReport(r report) string {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		panic(err) // only a NaN could cause this, and no median is zero
	}
	return string(text) + "\n"
}

// A column is one of the figures that only some results have.
type column struct {
	heading string
	value   func(result) *float64
	text    func(float64) string
}

func percent(x float64) string { return fmt.Sprintf("%.0f%%", 100*x) }

func columns() []column {
	count := func(x float64) string { return fmt.Sprintf("%.0f", x) }
	return []column{
		{"speed-up", func(r result) *float64 { return r.Speedup }, func(x float64) string { return measure.Digits(x) + "×" }},
		{"effic.", func(r result) *float64 { return r.Efficiency }, percent},
		{"ns/fork", func(r result) *float64 { return r.NanosPerFork }, func(x float64) string { return fmt.Sprintf("%.1f", x) }},
		{"steals", func(r result) *float64 { return r.Steals }, count},
		{"failed", func(r result) *float64 { return r.FailedSteals }, count},
		{"balance", func(r result) *float64 { return r.Balance }, percent},
	}
}

func table(results []result) string {
	shown := slices.DeleteFunc(columns(), func(c column) bool {
		return !slices.ContainsFunc(results, func(r result) bool { return c.value(r) != nil })
	})
	var text strings.Builder
	fmt.Fprintf(&text, "\n%s\n", results[0].Workload)
	cells := tabwriter.NewWriter(&text, 0, 0, 1, ' ', tabwriter.AlignRight)
	fmt.Fprintf(cells, "%-12s\tP\tmedian\t±\t", "")
	for _, c := range shown {
		fmt.Fprint(cells, c.heading, "\t")
	}
	for _, r := range results {
		spread := "-"
		if r.Runs > 1 {
			spread = percent(r.Spread)
		}
		fmt.Fprintf(cells, "\n%-12s\t%d\t%s\t%s\t", r.Strategy, r.Workers, measure.Time(r.Nanos), spread)
		for _, c := range shown {
			cell := "-"
			if value := c.value(r); value != nil {
				cell = c.text(*value)
			}
			fmt.Fprint(cells, cell, "\t")
		}
	}
	fmt.Fprintln(cells)
	cells.Flush()
	return text.String()
}

func benchstatHeader(m measure.Machine) string {
	return fmt.Sprintf("goos: %s\ngoarch: %s\ncpu: %s\ngo: %s\ngomaxprocs: %d\n", m.OS, m.Arch, m.CPU, m.Go, m.GOMAXPROCS)
}

// benchstatLines gives each timed run a line, laid out for "benchstat -col /strategy". That command
// compares columns that have the same rows, so each workload opens a table of its own, and the serial
// times stand first at every worker count. A figure that is known only once for all runs is left out.
func benchstatLines(results []result) string {
	var text strings.Builder
	workload := results[0].Workload
	fmt.Fprintf(&text, "\nworkload: %s\n", workload)
	lines := func(key string, r result, workers int) {
		for _, nanos := range r.Samples {
			fmt.Fprintf(&text, "BenchmarkMagpie/workload=%s/%s=%s/workers=%d\t1\t%.2f ns/op\n",
				strings.Replace(workload, "=", "/size=", 1), key, r.Strategy, workers, nanos)
		}
	}
	baseline := results[0]
	for i, r := range results {
		switch {
		case baseline.Strategy != serial: // deque and wake have nothing to compare with
			lines("operation", r, r.Workers)
		case i == 1 || i > 1 && r.Workers != results[i-1].Workers:
			lines("strategy", baseline, r.Workers)
			fallthrough
		case i > 0 || len(results) == 1:
			lines("strategy", r, r.Workers)
		}
	}
	return text.String()
}
