// Package benchcmd is the "magpie bench" command.
package benchcmd

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/measure"
	"github.com/magpie/magpie/internal/bench/rival"
	"github.com/magpie/magpie/internal/cli/cmdkit"
)

const (
	maxWorkers = 1024
	maxRuns    = 1000

	// benchstatRuns is the default under --benchstat. With fewer than 6, benchstat gives no confidence interval.
	benchstatRuns = 10
)

type command struct {
	workers         []int
	strategies      []string
	runs            int
	shape           cmdkit.Shape
	json, benchstat bool
	trace           cmdkit.Trace
	tracing         []forkjoin.Option
}

// Command returns the command.
func Command() *cobra.Command {
	var c command
	cmd := &cobra.Command{
		Use:   "bench [WORKLOAD[=SIZE]...]",
		Short: "Time work stealing beside other ways to fork",
		Long: `Bench times workloads with known answers, and checks every answer. Each runs as
serial code, on the work-stealing pool, and under simpler strategies.

Strategies:
  stealing      Magpie
  go-per-fork   a goroutine for every fork, up to ` + humanize.Comma(rival.MaxGoroutines) + ` at a time
  go-when-free  a goroutine only when a worker is free, and otherwise a call
  static-split  each half of a fork gets half of the workers, for good
  shared-queue  every fork goes on one locked queue

Workloads, with their default sizes (* only when named):
` + catalogHelp() + `
Columns:
  P         workers; for the deque's steals, thieves
  median ±  the median time, and half the interquartile range
  speed-up  the serial time divided by this one; effic. is that divided by P
  ns/fork   processor time beyond the serial code's, idling included, for a fork
  steals    tasks stolen in one run; failed counts attempts that got nothing
  balance   the workers' mean busy time, as a share of the busiest one's

--trace records one more run of each workload, at the largest worker count.`,
		Example: `  magpie bench
  magpie bench fib=35 uts-t3 --workers 1,2,8 --strategies stealing,static-split
  magpie bench sleep-t3 --workers 64
  magpie bench --benchstat > new.txt && benchstat -col /strategy new.txt`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.IntSliceVar(&c.workers, "workers", nil, "worker `COUNTS` (default 1,2,4…GOMAXPROCS; sleep-*: 8,64)")
	flags.StringSliceVar(&c.strategies, "strategies", nil, "`NAMES` of the strategies to run beside serial (default all)")
	flags.IntVar(&c.runs, "runs", 0, "time each line `N` times (default 3 to 15, by how long it takes; --benchstat: 10)")
	flags.BoolVar(&c.json, "json", false, "write JSON")
	flags.BoolVar(&c.benchstat, "benchstat", false, "write Go's benchmark format, which benchstat reads")
	cmd.MarkFlagsMutuallyExclusive("json", "benchstat")
	c.shape.AddFlag(cmd)
	c.trace.AddFlag(cmd)
	return cmd
}

func (c *command) checkFlags() error {
	if len(c.strategies) == 0 {
		c.strategies = strategyNames()
	}
	for _, n := range c.workers {
		if n < 1 || n > maxWorkers {
			return fmt.Errorf("--workers takes counts from 1 to %d, not %d", maxWorkers, n)
		}
	}
	for _, name := range c.strategies {
		if !slices.Contains(strategyNames(), name) {
			return fmt.Errorf("no strategy is named %q (choose from %s)", name, strings.Join(strategyNames(), ", "))
		}
	}
	if c.runs < 0 || c.runs > maxRuns {
		return fmt.Errorf("--runs takes a number from 1 to %d, not %d", maxRuns, c.runs)
	}
	if c.runs == 0 && c.benchstat {
		c.runs = benchstatRuns
	}
	return nil
}

func (c *command) workerCounts(b benchmark) []int {
	switch {
	case len(c.workers) > 0:
		return slices.Compact(slices.Sorted(slices.Values(c.workers)))
	case b.sleeps:
		return []int{8, 64}
	}
	var counts []int
	for n := 1; n < runtime.GOMAXPROCS(0); n *= 2 {
		counts = append(counts, n)
	}
	return append(counts, runtime.GOMAXPROCS(0))
}

func (c *command) plan() measure.Plan {
	if c.runs > 0 {
		return measure.Plan{MinRuns: c.runs, MaxRuns: c.runs}
	}
	return measure.Plan{MinRuns: 3, MaxRuns: 15, Budget: 300 * time.Millisecond}
}

func (c *command) run(cmd *cobra.Command, args []string) error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	benchmarks, err := choose(args)
	if err != nil {
		return err
	}
	if c.tracing, err = c.trace.Start(); err != nil {
		return err
	}
	out, format, all := cmd.OutOrStdout(), c.format(), report{Machine: measure.ThisMachine()}
	if err := write(out, format.header, all.Machine); err != nil {
		return err
	}
	for i, b := range benchmarks {
		label := fmt.Sprintf("%v (%d of %d)", b, i+1, len(benchmarks))
		results, err := cmdkit.Interruptible(cmd.Context(), cmd.ErrOrStderr(), label, func() ([]result, error) {
			return c.measure(cmd.Context(), b)
		})
		if err != nil {
			return fmt.Errorf("%v: %w", b, err)
		}
		all.Results = append(all.Results, results...)
		if err := write(out, format.workload, results); err != nil {
			return err
		}
	}
	if err := write(out, format.footer, all); err != nil {
		return err
	}
	return c.trace.Save(cmd.Context())
}

func (c *command) measure(ctx context.Context, b benchmark) ([]result, error) {
	entries, err := b.entries(c, b)
	if err != nil {
		return nil, err
	}
	trials := make([]measure.Trial, len(entries))
	for i, e := range entries {
		trials[i] = e.trial
	}
	times, err := measure.Interleave(ctx, c.plan(), trials)
	if err != nil {
		return nil, err
	}
	results := make([]result, len(entries))
	for i, e := range entries {
		if err := e.finish(b.String(), times[i]); err != nil {
			return nil, err
		}
		results[i] = e.result
	}
	return results, nil
}
