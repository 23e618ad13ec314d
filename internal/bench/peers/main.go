// Peers times Magpie beside Rayon, oneTBB, Java's ForkJoinPool and the Go
// alternatives, and writes the figures into the documentation.
//
//	go run .                       every row
//	go run . -run 'forkjoin/fib'   only these rows; the others keep their figures
//	go run . -n -run fib           print, and write nothing
//
// A suite is one file, suite_NAME.go, that calls register from init.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"regexp"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/magpie/magpie/internal/bench/measure"
	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/internal/bench/peers/report"
	"github.com/magpie/magpie/internal/bench/peers/runner"
)

var suites []contest.Suite

func register(suite contest.Suite) { suites = append(suites, suite) }

// rank orders the tables. A suite that is not named here comes last.
func rank(suite contest.Suite) uint {
	return uint(slices.Index([]string{
		"forkjoin", "search", "sleeping", "loops", "smallloops", "busyloops", "reach", "numbers", "strings", "comparators", "shortsorts", "parallelism",
		"keyed", "selection", "shortkeyed",
	}, suite.Name))
}

const skipNone = "^$"

type options struct {
	rows, skip           regexp.Regexp
	plan                 measure.Plan
	list, build, noWrite bool
	busy, cpu            bool
	redraw               bool
	passes               int
	root, profile        string
}

func main() {
	o := options{plan: measure.Plan{MinRuns: 3, MaxRuns: 15}}
	flag.TextVar(&o.rows, "run", regexp.MustCompile(""), "time the rows whose suite/name matches this `regexp`")
	flag.TextVar(&o.skip, "skip", regexp.MustCompile(skipNone), "leave out the contestants that match this `regexp`")
	flag.DurationVar(&o.plan.Budget, "budget", 500*time.Millisecond, "time for each contestant of a row, which gets 3 to 15 runs")
	flag.BoolVar(&o.list, "list", false, "list the selected rows and stop")
	flag.BoolVar(&o.build, "build", false, "build the external runners and stop")
	flag.BoolVar(&o.noWrite, "n", false, "print the figures, and write no file")
	flag.BoolVar(&o.busy, "busy", false, "time every row beside a process that keeps one core busy; needs -n")
	flag.BoolVar(&o.cpu, "cpu", false, "report CPU time for every row")
	flag.IntVar(&o.passes, "passes", 3, "time the README's rows this often in all; it shows only figures that repeat")
	flag.BoolVar(&o.redraw, "redraw", false, "write the pages and charts from the kept figures, and time nothing")
	flag.StringVar(&o.root, "root", "../../..", "the repository's root `directory`")
	flag.StringVar(&o.profile, "cpuprofile", "", "write a CPU profile to this `file`")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := o.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
}

func (o *options) run(ctx context.Context) (err error) {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q (select rows with -run)", flag.Arg(0))
	}
	if o.build {
		for _, peer := range runner.All {
			_, buildErr := peer.Build(ctx)
			err = errors.Join(err, buildErr)
		}
		return err
	}
	if o.profile != "" {
		file, err := os.Create(o.profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	record := report.NewRecord()
	publish := !o.noWrite && !o.list
	if publish && o.skip.String() != skipNone {
		return errors.New("-skip needs -n: published rows have all of their contestants")
	}
	if publish && o.busy {
		return errors.New("-busy needs -n: a published row says itself whether it runs beside a busy process")
	}
	if publish && (o.rows.String() != "" || o.redraw) {
		if record, err = report.Load(o.root); err != nil {
			return err
		}
	}
	for _, peer := range runner.All {
		defer func() { err = errors.Join(err, peer.Stop()) }()
	}
	slices.SortStableFunc(suites, func(a, b contest.Suite) int { return cmp.Compare(rank(a), rank(b)) })
	if publish && o.redraw {
		return record.Publish(o.root, suites)
	}
	selected := 0
	for _, suite := range suites {
		rows := o.selected(suite)
		selected += len(rows)
		err = errors.Join(err, o.measure(ctx, suite, rows, record))
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if selected == 0 {
		return fmt.Errorf("no row matches %q (see -list)", &o.rows)
	}
	if !publish {
		return err
	}
	for pass := 2; pass <= o.passes; pass++ {
		if err = errors.Join(err, o.repeat(ctx, pass, record)); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	maps.Copy(record.Versions, peerVersions(record))
	return errors.Join(err, record.Publish(o.root, suites))
}

func (o *options) selected(suite contest.Suite) []contest.Row {
	return slices.DeleteFunc(slices.Clone(suite.Rows), func(row contest.Row) bool {
		return !o.rows.MatchString(suite.Name + "/" + row.Name)
	})
}

// repeat times once more the rows behind the README, with only the contestants that it shows.
func (o *options) repeat(ctx context.Context, pass int, record *report.Record) (failures error) {
	for _, suite := range suites {
		for _, row := range o.selected(suite) {
			peers := suite.HeadlinePeers(row)
			if len(peers) == 0 || record.Results[suite.Name][row.Name] == nil || ctx.Err() != nil {
				continue
			}
			fmt.Printf("%s/%s, pass %d\n", suite.Name, row.Name, pass)
			result, _, err := row.Measure(ctx, o.plan, func(name string) bool { return name != contest.Magpie && !slices.Contains(peers, name) })
			if err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s/%s: %w", suite.Name, row.Name, err))
				continue
			}
			record.Repeat(suite.Name, row.Name, result)
		}
	}
	return failures
}

// measure times some rows of a suite into record, and prints each as it ends.
// A row that fails loses its figures, and the others go on.
func (o *options) measure(ctx context.Context, suite contest.Suite, rows []contest.Row, record *report.Record) (failures error) {
	for _, row := range rows {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		fmt.Println(suite.Name + "/" + row.Name)
		if o.list {
			continue
		}
		row.Busy, row.CPU = row.Busy || o.busy, row.CPU || o.cpu
		result, missing, err := row.Measure(ctx, o.plan, o.skip.MatchString)
		record.Set(suite.Name, row.Name, result, missing)
		if err != nil {
			fmt.Println("    failed:", err)
			failures = errors.Join(failures, fmt.Errorf("%s/%s: %w", suite.Name, row.Name, err))
			continue
		}
		for _, score := range result {
			fmt.Printf("    %-24s %v (%d runs)\n", score.Name, score, score.Runs)
		}
		for _, peer := range missing {
			fmt.Println("   ", peer)
		}
		for _, verdict := range row.Judge(result) {
			fmt.Println("    →", verdict)
		}
	}
	for _, mean := range suite.Means {
		if verdict := mean.Judge(suite.Rows, record.Results[suite.Name]); verdict.Goal != "" && len(rows) > 0 {
			fmt.Printf("%s: geometric mean of %s: %v\n", suite.Name, mean.Group, verdict)
		}
	}
	return failures
}
