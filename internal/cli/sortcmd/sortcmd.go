// Package sortcmd is the command magpie sort.
package sortcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/cli/cmdkit"
	"github.com/magpie/magpie/internal/cli/linesort"
	"github.com/magpie/magpie/internal/cli/outfile"
	"github.com/magpie/magpie/internal/cli/sortkey"
)

type command struct {
	linesort.Config
	order      sortkey.Config
	separators []string
	check      bool
	output     []string
	maxMemory  string
	stats      bool
	workers    cmdkit.Workers
	trace      cmdkit.Trace
}

// Command returns the command.
func Command() *cobra.Command {
	c := &command{}
	cmd := &cobra.Command{
		Use:   "sort [FILE...]",
		Short: "Sort the lines of files, whole or by keys, as text or as numbers",
		Long: `Sort the lines of all FILEs together, in byte order. Lines that compare equal keep their order.
With no FILE, or for the FILE -, read standard input.

A key is FIELD[.CHAR][MODIFIERS][,FIELD[.CHAR][MODIFIERS]], counted from 1: -k2,2 is the second field,
and -k2 runs from there to the end of the line. The modifiers are b, f, h, n and r; a key with none
takes the flags of those names. With --header 1, a key may also be a column's NAME or NAME:MODIFIERS.

With -n a key starts with a number, such as 42, -0.5 or 6.02e23, which a blank and anything else may
follow. Numbers are ordered by their exact value. Blank lines are dropped, and anything else is an error.

Input may have CRLF line ends, a UTF-8 byte order mark, or be UTF-16 with a byte order mark.
Output has LF line ends and no mark.`,
		Example: `  magpie sort names.txt
  uniq -c names.txt | magpie sort -rn
  du -h | magpie sort -h
  magpie sort -t: -k3,3n /etc/passwd
  magpie sort --csv --header 1 -k price:nr -k name prices.csv
  magpie sort -u -o words.txt words.txt more-words.txt`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.Bool("help", false, "show this help") // or cobra would claim -h for it
	flags.StringArrayVarP(&c.order.Keys, "key", "k", nil, "sort by this `KEY`; later keys break its ties")
	flags.StringArrayVarP(&c.separators, "field-separator", "t", nil, "fields end at `CHAR`, not at blanks")
	flags.BoolVar(&c.order.CSV, "csv", false, "read CSV records, whose fields may be quoted")
	flags.BoolVar(&c.order.IgnoreQuotes, "ignore-quotes", false, "split at a comma or semicolon given to -t even inside quotes")
	defaults := &c.order.Defaults
	flags.BoolVarP(&defaults.Numeric, "numeric-sort", "n", false, "compare numbers")
	flags.BoolVarP(&defaults.Human, "human-numeric-sort", "h", false, "compare sizes such as 900K and 1.5M")
	flags.BoolVarP(&defaults.Fold, "ignore-case", "f", false, "compare a to z as A to Z")
	flags.BoolVarP(&defaults.Blanks, "ignore-leading-blanks", "b", false, "skip the blanks at the start of a key")
	flags.BoolVarP(&defaults.Reverse, "reverse", "r", false, "put the greatest first")
	flags.BoolP("stable", "s", false, "keep equal lines in their order, as is always done")
	flags.BoolVarP(&c.ZeroEnded, "zero-terminated", "z", false, "lines end in NUL")
	flags.BoolVarP(&c.check, "check", "c", false, "write nothing, and exit with status 1 if the input is not sorted")
	flags.BoolVarP(&c.Unique, "unique", "u", false, "write only the first of equal lines")
	flags.StringArrayVarP(&c.output, "output", "o", nil, "write to `FILE`, which may be an input; a failure leaves it as it was")
	flags.IntVar(&c.Header, "header", 0, "keep the first `N` lines of each file on top, and a repeated header once")
	flags.StringVar(&c.maxMemory, "max-memory", "", "refuse input that needs more than `SIZE` (default GOMEMLIMIT or 4GiB; less in a small container)")
	flags.BoolVar(&c.stats, "stats", false, "report the time of each phase, and steals, on standard error")
	c.workers.AddFlag(cmd)
	c.trace.AddFlag(cmd)
	return cmd
}

// separator returns the byte that all uses of -t name, or nothing if there are none.
func (c *command) separator() (separator string, err error) {
	for i, arg := range c.separators {
		arg = strings.NewReplacer(`\0`, "\x00", `\t`, "\t").Replace(arg)
		if len(arg) != 1 {
			return "", fmt.Errorf(`-t takes one byte, or \t or \0, not %q`, arg)
		}
		if i > 0 && arg != separator {
			return "", fmt.Errorf("-t is given twice, as %q and %q", separator, arg)
		}
		separator = arg
	}
	return separator, nil
}

func (c *command) configure(cmd *cobra.Command, files []string) (err error) {
	switch {
	case c.Header < 0:
		return errors.New("--header takes a number of lines, 0 or more")
	case len(c.output) > 1:
		return fmt.Errorf("-o is given twice, for %s and %s (name one output)", c.output[0], c.output[1])
	case c.check && len(c.output) > 0:
		return errors.New("-c writes nothing, so it takes no -o")
	case c.check && len(files) > 1:
		return errors.New("-c checks one file at a time")
	case c.order.CSV && c.ZeroEnded:
		return errors.New("--csv and -z exclude each other")
	case c.order.CSV && c.order.IgnoreQuotes:
		return errors.New("--csv and --ignore-quotes exclude each other")
	}
	if c.order.Separator, err = c.separator(); err != nil {
		return err
	}
	c.order.HasHeader = c.Header > 0
	if c.Order, err = sortkey.New(c.order); err != nil {
		return err
	}
	if c.MaxMemory, err = memoryLimit(c.maxMemory, cmd.Flags().Changed("max-memory")); err != nil {
		return err
	}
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

	if c.check {
		err = outfile.Await(ctx, func() error { return linesort.Check(ctx, c.Config) })
	} else {
		err = c.sort(ctx, out, hideProgress)
	}
	if err != nil {
		return err
	}
	hideProgress()
	if c.stats {
		m.writeStats(cmd.ErrOrStderr())
	}
	return c.trace.Save(ctx)
}

func (c *command) sort(ctx context.Context, out *outfile.File, hideProgress func()) error {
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
	return out.Write(ctx, func(w io.Writer) error { return sorted.Write(ctx, w) })
}
