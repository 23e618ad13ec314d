// Package sizecmd is the "magpie size" command.
package sizecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"github.com/magpie/magpie/sizing"
)

type flags struct {
	task                       sizing.Task
	cores, downstream, samples int
	utilisation                float64
	budget                     time.Duration
}

// Command returns the command.
func Command() *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use:   "size [flags] [-- COMMAND [ARG...]]",
		Short: "Suggest how many workers a pool should have",
		Long: `Suggest how many workers a pool should have.

Work that only computes gets a worker for each core. For work that also waits,
give one task's --wait and --compute times, or a command to measure them from:

  workers = cores × utilisation × (1 + wait/compute), at most --downstream
  queue   = throughput × (budget − wait − compute)`,
		Example: `  magpie size --cores 4 --wait 90ms --compute 10ms
  magpie size --wait 90ms --compute 10ms --downstream 10 --budget 500ms
  magpie size --samples 20 -- ./fetch-one-page.sh`,
		RunE: f.run,
	}
	set := cmd.Flags()
	set.SetInterspersed(false) // what follows COMMAND is its own
	set.DurationVar(&f.task.Wait, "wait", 0, "time that one task spends waiting")
	set.DurationVar(&f.task.Compute, "compute", 0, "CPU time that one task uses")
	set.IntVar(&f.cores, "cores", sizing.Compute(), "cores that the work may use")
	set.Float64Var(&f.utilisation, "utilisation", 1, "share of the cores to keep busy, up to 1")
	set.IntVar(&f.downstream, "downstream", 0, "most calls at once that the thing waited on can take")
	set.DurationVar(&f.budget, "budget", 0, "longest that a task may take, queueing included")
	set.IntVar(&f.samples, "samples", 5, "times to run COMMAND, after one run to warm up")
	cmd.MarkFlagsRequiredTogether("wait", "compute")
	return cmd
}

func (f *flags) run(cmd *cobra.Command, args []string) error {
	given, out := cmd.Flags().Changed, cmd.OutOrStdout()
	opts := []sizing.Option{sizing.Cores(f.cores), sizing.Utilisation(f.utilisation)}
	if given("downstream") {
		opts = append(opts, sizing.Downstream(f.downstream))
	}
	if given("budget") {
		opts = append(opts, sizing.LatencyBudget(f.budget))
	}

	var measured string
	switch {
	case len(args) > 0 && given("wait"):
		return errors.New("give --wait and --compute or a command to measure, not both")
	case len(args) == 0 && given("samples"):
		return errors.New("--samples needs a command to measure")
	case len(args) > 0:
		var err error
		if f.task, err = measure(cmd.Context(), f.samples, args, cmd.ErrOrStderr()); err != nil {
			return err
		}
		measured = fmt.Sprintf("measured:   %v waiting, %v computing\n", f.task.Wait.Round(time.Microsecond), f.task.Compute.Round(time.Microsecond))
		if f.task.Wait == 0 {
			return f.printCompute(out, measured)
		}
	case !given("wait"):
		if given("downstream") || given("budget") || given("utilisation") {
			return errors.New("sizing a blocking pool needs --wait and --compute, or a command to measure")
		}
		return f.printCompute(out, "")
	}

	plan, err := sizing.Blocking(f.task, opts...)
	if err != nil {
		return err
	}
	queue := "0 (give --budget to size one)"
	if given("budget") {
		queue = fmt.Sprintf("%d (to finish within %v)", plan.Queue, f.budget)
	}
	_, err = fmt.Fprintf(out, "%sworkers:    %d (decided by %s)\nqueue:      %s\nthroughput: %.6g tasks/s\n",
		measured, plan.Workers, plan.DecidedBy, queue, plan.Throughput)
	return err
}

func (f *flags) printCompute(out io.Writer, measured string) error {
	if f.cores < 1 {
		return fmt.Errorf("--cores is %d, must be positive", f.cores)
	}
	_, err := fmt.Fprintf(out, "%sworkers:    %d (decided by %s, for work that never waits)\n", measured, f.cores, sizing.ByCores)
	return err
}

// measure times a command. Its CPU time is not this process's, which is what sizing.Measure reads.
func measure(ctx context.Context, samples int, args []string, stderr io.Writer) (sizing.Task, error) {
	if samples < 1 {
		return sizing.Task{}, fmt.Errorf("--samples is %d, must be positive", samples)
	}
	var elapsed, cpu time.Duration
	for run := -1; run < samples; run++ {
		child := exec.CommandContext(ctx, args[0], args[1:]...)
		child.Stderr = stderr
		start := time.Now()
		if err := child.Run(); err != nil {
			return sizing.Task{}, fmt.Errorf("measuring %s: %w", args[0], cmp.Or(ctx.Err(), err))
		}
		if run >= 0 {
			elapsed += time.Since(start)
			cpu += child.ProcessState.UserTime() + child.ProcessState.SystemTime()
		}
	}
	n := time.Duration(samples)
	return sizing.Task{Wait: max(elapsed-cpu, 0) / n, Compute: cpu / n}, nil
}
