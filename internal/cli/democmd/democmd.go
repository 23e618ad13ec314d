// Package democmd is the "magpie demo" command.
package democmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/measure"
	"github.com/magpie/magpie/internal/cli/cmdkit"
)

// maxSize keeps the four copies of the input within 2 GB.
const maxSize = 50_000_000

type algorithm struct {
	name, title string
	sort        func(w *forkjoin.Worker, xs []int)
}

func algorithms() []algorithm {
	return []algorithm{
		{"merge", "merge sort", func(w *forkjoin.Worker, xs []int) { mergeSort(w, xs, make([]int, len(xs))) }},
		{"quick", "quicksort", quicksort},
		{"sort", "forkjoin.Sort", func(w *forkjoin.Worker, xs []int) { forkjoin.Sort(xs, forkjoin.In(w)) }},
	}
}

type command struct {
	size       int
	shape      cmdkit.Shape
	algorithms []string
	seed       uint64
	workers    cmdkit.Workers
	trace      cmdkit.Trace
}

// Command returns the command.
func Command() *cobra.Command {
	var c command
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Sort generated data, and draw what each worker did",
		Long: `Demo sorts generated integers with a plain parallel merge sort, a plain parallel
quicksort and forkjoin.Sort. It checks each result, shows the speed-up over
slices.Sort, and draws when each worker was working, stealing or asleep.`,
		Example: `  magpie demo
  magpie demo --algorithm quick --shape organ-pipe --size 100000 --workers 4
  magpie demo --trace demo.json`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.IntVar(&c.size, "size", 5_000_000, "sort `N` integers")
	flags.StringSliceVar(&c.algorithms, "algorithm", []string{"merge", "quick", "sort"}, "`NAMES` of the sorts to run")
	flags.Uint64Var(&c.seed, "seed", 1, "generate the input from seed `N`")
	c.shape.AddFlag(cmd)
	c.workers.AddFlag(cmd)
	c.trace.AddFlag(cmd)
	return cmd
}

func (c *command) chosen() ([]algorithm, error) {
	var chosen []algorithm
	for _, name := range c.algorithms {
		i := slices.IndexFunc(algorithms(), func(a algorithm) bool { return a.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no algorithm is named %q (choose from merge, quick, sort)", name)
		}
		chosen = append(chosen, algorithms()[i])
	}
	if len(chosen) == 0 {
		return nil, errors.New("--algorithm needs a name (choose from merge, quick, sort)")
	}
	return chosen, nil
}

func (c *command) run(cmd *cobra.Command, _ []string) error {
	if c.size < 1 || c.size > maxSize {
		return fmt.Errorf("--size takes a number from 1 to %d, not %d", maxSize, c.size)
	}
	chosen, err := c.chosen()
	if err != nil {
		return err
	}
	pool, err := c.workers.NewPool("demo")
	if err != nil {
		return err
	}
	defer pool.Close()
	tracing, err := c.trace.Start()
	if err != nil {
		return err
	}
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	width := widthOf(out)
	// show does one step, and prints the text that it returns.
	show := func(label string, step func() (string, error)) error {
		text, err := cmdkit.Interruptible(ctx, cmd.ErrOrStderr(), label, step)
		if err != nil {
			return fmt.Errorf("%s: %w", label, err)
		}
		_, err = io.WriteString(out, text)
		return err
	}

	var d demo
	err = show("slices.Sort", func() (string, error) {
		d = newDemo(c.shape.Make(c.size, c.seed))
		return wrap(width, humanize.Comma(int64(c.size))+" integers,", c.shape.Name+",", english.Plural(pool.Workers(), "worker", "")) +
			legend(width) + "\n" + wrap(width, "slices.Sort:", measure.Time(float64(d.serial))), nil
	})
	for _, a := range chosen {
		if err != nil {
			return err
		}
		err = show(a.title, func() (string, error) {
			recorder, before := forkjoin.NewRecorder(0), pool.Stats()
			took, err := d.sort(ctx, a, forkjoin.On(pool), forkjoin.Trace(recorder))
			steals := pool.Stats().Steals - before.Steals
			if err == nil && tracing != nil { // a job has one recorder, and the file's holds all the sorts
				_, err = d.sort(ctx, a, append(tracing, forkjoin.On(pool))...)
			}
			text := "\n" + wrap(width, a.title+":", measure.Time(float64(took))+",",
				measure.Digits(float64(d.serial)/float64(took))+"× speed-up,", english.Plural(int(steals), "steal", "")+",", "result checked")
			text += timeline(recorder.Spans(), pool.Workers(), width)
			if recorder.Truncated() {
				text += wrap(width, "(only the start", "was recorded)")
			}
			return text, err
		})
	}
	if err != nil {
		return err
	}
	return c.trace.Save(ctx)
}

// A demo holds the input, and what slices.Sort made of it in how long.
type demo struct {
	input, want, xs []int
	serial          time.Duration
}

func newDemo(input []int) demo {
	d := demo{input: input, want: slices.Clone(input), xs: make([]int, len(input))}
	start := time.Now()
	slices.Sort(d.want)
	d.serial = max(time.Since(start), 1)
	return d
}

// sort sorts a copy of the input, and checks the result.
func (d demo) sort(ctx context.Context, a algorithm, opts ...forkjoin.Option) (time.Duration, error) {
	copy(d.xs, d.input)
	runtime.GC() // frees the last sort's scratch
	start := time.Now()
	err := forkjoin.Run(ctx, func(w *forkjoin.Worker) error { a.sort(w, d.xs); return nil }, opts...)
	took := max(time.Since(start), 1)
	if err == nil && !slices.Equal(d.xs, d.want) {
		err = errors.New("the result differs from that of slices.Sort")
	}
	return took, err
}

// widthOf returns the terminal's width, or 80 for a pipe.
func widthOf(out io.Writer) int {
	if file, ok := out.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return 80
}
