// Package sortcmd is the command magpie sort.
package sortcmd

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/cli/cmdkit"
	"github.com/magpie/magpie/internal/cli/linesort"
	"github.com/magpie/magpie/internal/cli/outfile"
)

type command struct {
	linesort.Config
	output    []string
	maxMemory string
	stats     bool
	workers   cmdkit.Workers
	trace     cmdkit.Trace
}

// Command returns the command.
func Command() *cobra.Command {
	c := &command{}
	cmd := &cobra.Command{
		Use:   "sort [FILE...]",
		Short: "Sort the lines of files, as text or as numbers",
		Long: `Sort the lines of all FILEs together, in byte order. Lines that compare equal keep their order.
With no FILE, or for the FILE -, read standard input.

With -n each line is one number, such as 42, -0.5 or 6.02e23. Numbers are ordered by their exact
value and written as they were spelled. Blank lines are dropped, and anything else is an error.

Input may have CRLF line ends, a UTF-8 byte order mark, or be UTF-16 with a byte order mark.
Output has LF line ends and no mark.`,
		Example: `  magpie sort names.txt
  magpie sort -nr --header 1 prices.txt
  magpie sort -u -o words.txt words.txt more-words.txt`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.BoolVarP(&c.Numeric, "numeric-sort", "n", false, "read each line as a number")
	flags.BoolVarP(&c.Reverse, "reverse", "r", false, "put the greatest first")
	flags.BoolVarP(&c.Unique, "unique", "u", false, "write only the first of equal lines")
	flags.StringArrayVarP(&c.output, "output", "o", nil, "write to `FILE`, which may be an input; a failure leaves it as it was")
	flags.IntVar(&c.Header, "header", 0, "keep the first `N` lines of each file on top, and a repeated header once")
	flags.StringVar(&c.maxMemory, "max-memory", defaultMaxMemory(), "refuse input that needs more than `SIZE` of memory")
	flags.BoolVar(&c.stats, "stats", false, "report the time of each phase, and steals, on standard error")
	c.workers.AddFlag(cmd)
	c.trace.AddFlag(cmd)
	return cmd
}

// defaultMaxMemory is 4 GiB, or 1 GiB where addresses have 32 bits.
func defaultMaxMemory() string {
	if strconv.IntSize == 32 {
		return "1GiB"
	}
	return "4GiB"
}

func (c *command) configure(cmd *cobra.Command, files []string) error {
	if c.Header < 0 {
		return errors.New("--header takes a number of lines, 0 or more")
	}
	if len(c.output) > 1 {
		return fmt.Errorf("-o is given twice, for %s and %s (name one output)", c.output[0], c.output[1])
	}
	limit, err := humanize.ParseBytes(c.maxMemory)
	if err != nil {
		return fmt.Errorf("--max-memory takes a size such as 500MB or 8GiB, not %q", c.maxMemory)
	}
	c.MaxMemory = int64(min(limit, math.MaxInt-1))
	c.Stdin = cmd.InOrStdin()
	if c.Files = files; len(files) == 0 {
		c.Files = []string{"-"}
	}
	return nil
}

func (c *command) run(cmd *cobra.Command, files []string) (err error) {
	if err := c.configure(cmd, files); err != nil {
		return err
	}
	out := outfile.Stream(cmd.OutOrStdout())
	if len(c.output) > 0 {
		if out, err = outfile.Check(c.output[0]); err != nil {
			return err
		}
	}
	pool, err := c.workers.NewPool("sort")
	if err != nil {
		return err
	}
	defer pool.Close()
	if c.Options, err = c.trace.Start(); err != nil {
		return err
	}
	c.Options = append(c.Options, forkjoin.On(pool))

	ctx := cmd.Context()
	m := newMonitor(pool)
	c.Progress = m.update
	hideProgress := m.showProgress(cmd.ErrOrStderr())
	defer hideProgress()

	var sorted *linesort.Sorted
	if err := outfile.Await(ctx, func() (err error) {
		sorted, err = linesort.Sort(ctx, c.Config)
		return err
	}); err != nil {
		return err
	}
	if out.IsStream() {
		hideProgress() // the lines may be bound for the same terminal
	}
	if err := out.Write(ctx, func(w io.Writer) error { return sorted.Write(ctx, w) }); err != nil {
		return err
	}
	hideProgress()
	if c.stats {
		m.writeStats(cmd.ErrOrStderr())
	}
	return c.trace.Save(ctx)
}
