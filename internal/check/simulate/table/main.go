//go:build simulate

package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/magpie/magpie/internal/check/simulate"
)

func main() {
	log.SetFlags(0)
	serveOneRun()
	t := table{rows: regexp.MustCompile(""), cores: []int{2, 16, 64, 192}}
	flag.TextVar(t.rows, "run", t.rows, "run only the rows whose names match this `regexp`")
	flag.Func("cores", "the core counts, separated by commas (default 2,16,64,192)", t.setCores)
	flag.IntVar(&t.stalls, "stalls", 0, "list this many of the source lines that stall most, for each run")
	flag.StringVar(&t.saveAs, "json", "", "also write the speed-ups to this `file`, for the chart")
	realRuns := flag.String("beside", "", "compare the model with the real runs in this `file`")
	flag.Parse()
	var err error
	if *realRuns != "" {
		err = compare(os.Stdout, *realRuns)
	} else {
		err = t.print(os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}

type table struct {
	rows   *regexp.Regexp
	cores  []int // ascending
	stalls int
	saveAs string
}

func (t *table) setCores(list string) error {
	t.cores = nil
	for word := range strings.SplitSeq(list, ",") {
		n, err := strconv.Atoi(word)
		if err != nil {
			return err
		}
		t.cores = append(t.cores, n)
	}
	slices.Sort(t.cores)
	return nil
}

const tail = "  %-9s  %-7s  %-9s %-9s %s\n"

func (t *table) print(out io.Writer) error {
	if !slices.ContainsFunc(rows, func(r row) bool { return t.rows.MatchString(r.name) }) {
		return fmt.Errorf("no row matches %q", t.rows)
	}
	fmt.Fprintf(out, "Simulated speed-up. The last three columns are for %d cores.\n\n%-36s", slices.Max(t.cores), "cores")
	for _, cores := range t.cores {
		fmt.Fprintf(out, "%7d", cores)
	}
	fmt.Fprintf(out, tail, "target", "", "half busy", "all busy", "stalls most")
	var curves []curve
	for _, r := range rows {
		if !t.rows.MatchString(r.name) {
			continue
		}
		results, err := r.measure(t.cores)
		if err != nil {
			return err
		}
		printRow(out, r.name, results)
		c := curve{Name: r.name, Cores: t.cores}
		for _, res := range results {
			c.Speedups = append(c.Speedups, res.speedup)
			printStalls(out, res.Report, t.stalls)
		}
		curves = append(curves, c)
	}
	if t.saveAs == "" {
		return nil
	}
	return save(t.saveAs, curves)
}

// compare prints each row's gain from a second core, in real runs and on the model.
func compare(out io.Writer, realRuns string) error {
	curves, err := load(realRuns)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%-36s%7s%11s\n", "2 workers against 1", "real", "simulated")
	for _, r := range rows {
		i := slices.IndexFunc(curves, func(c curve) bool { return c.Name == r.name })
		if i < 0 {
			continue
		}
		r.overOneCore = true
		results, err := r.measure(curves[i].Cores)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%-36s%7.2f%11.2f\n", r.name, curves[i].Speedups[0], results[0].speedup)
	}
	return nil
}

func printRow(out io.Writer, name string, results []result) {
	fmt.Fprintf(out, "%-36s", name)
	var targets []string
	for _, r := range results {
		fmt.Fprintf(out, "%7.2f", r.speedup)
		if r.target > 0 {
			targets = append(targets, fmt.Sprintf("%.3g", r.target))
		}
	}
	verdict, last, worst := "missed", results[len(results)-1], ""
	if met(results) {
		verdict = "met"
	}
	if len(last.Stalls) > 0 {
		worst = last.Stalls[0].Line
	}
	fmt.Fprintf(out, tail, cmp.Or(strings.Join(targets, "; "), "-"), verdict, micros(last.HalfBusy), micros(last.AllBusy), worst)
}

func printStalls(out io.Writer, r simulate.Report, most int) {
	if most <= 0 {
		return
	}
	share := func(d time.Duration) float64 { return 100 * float64(d) / float64(r.Elapsed) / float64(r.Cores) }
	fmt.Fprintf(out, "    %d cores: took %s; half busy %s, all %s; of the cores' time %.1f%% worked, %.1f%% stalled\n",
		r.Cores, micros(r.Elapsed), micros(r.HalfBusy), micros(r.AllBusy), share(r.Work), share(r.Stalled))
	for _, s := range r.Stalls[:min(most, len(r.Stalls))] {
		fmt.Fprintf(out, "    %7.2f%%  %-28s from %s\n", share(s.Time), s.Line, cmp.Or(s.Caller, "its own file"))
	}
}

func micros(d time.Duration) string {
	if d == simulate.Never {
		return "never"
	}
	return fmt.Sprintf("%d µs", d.Microseconds())
}

func load(file string) (curves []curve, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &curves)
	return curves, err
}
