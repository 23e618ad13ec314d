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
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime/pprof"
	"time"

	"github.com/magpie/magpie/internal/measure"
	"github.com/magpie/magpie/internal/peers/contest"
	"github.com/magpie/magpie/internal/peers/runner"
)

var suites []contest.Suite

func register(suite contest.Suite) { suites = append(suites, suite) }

type options struct {
	rows, skip           regexp.Regexp
	plan                 measure.Plan
	list, build, noWrite bool
	root, profile        string
}

func main() {
	o := options{plan: measure.Plan{MinRuns: 3, MaxRuns: 15}}
	flag.TextVar(&o.rows, "run", regexp.MustCompile(""), "time the rows whose suite/name matches this `regexp`")
	flag.TextVar(&o.skip, "skip", regexp.MustCompile("^$"), "leave out the contestants that match this `regexp`")
	flag.DurationVar(&o.plan.Budget, "budget", 500*time.Millisecond, "time for each contestant of a row, which gets 3 to 15 runs")
	flag.BoolVar(&o.list, "list", false, "list the selected rows and stop")
	flag.BoolVar(&o.build, "build", false, "build the external runners and stop")
	flag.BoolVar(&o.noWrite, "n", false, "print the figures, and write no file")
	flag.StringVar(&o.root, "root", "../..", "the repository's root `directory`")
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
	for _, peer := range runner.All {
		defer func() { err = errors.Join(err, peer.Stop()) }()
	}
	for _, suite := range suites {
		results := map[string]contest.Result{}
		for _, row := range suite.Rows {
			name := suite.Name + "/" + row.Name
			if !o.rows.MatchString(name) {
				continue
			}
			fmt.Println(name)
			if o.list {
				continue
			}
			result, missing, err := row.Measure(ctx, o.plan, o.skip.MatchString)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			results[row.Name] = result
			for _, score := range result {
				fmt.Printf("    %-24s %v (%d runs)\n", score.Name, score.Summary, score.Runs)
			}
			for _, peer := range missing {
				fmt.Println("   ", peer)
			}
			for _, verdict := range row.Judge(result) {
				fmt.Println("    →", verdict)
			}
		}
		for _, mean := range suite.Means {
			if verdict := mean.Judge(suite.Rows, results); verdict.Goal != "" {
				fmt.Printf("%s: geometric mean of %s: %v\n", suite.Name, mean.Group, verdict)
			}
		}
	}
	return nil
}
