package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/magpie/magpie/internal/cli/benchcmd"
	"github.com/magpie/magpie/internal/cli/democmd"
	"github.com/magpie/magpie/internal/cli/linesort"
	"github.com/magpie/magpie/internal/cli/sizecmd"
	"github.com/magpie/magpie/internal/cli/sortcmd"
)

// Exit statuses, as sort(1) and the shells use them.
const (
	exitOK          = 0
	exitUnsorted    = 1
	exitFailed      = 2
	exitInterrupted = 130
)

// Main runs the command that os.Args names and returns its exit status.
// An empty version stands for the one that the Go tool recorded in the binary.
func Main(version string) int {
	return execute(catchSignals(), newRoot(version))
}

func newRoot(version string) *cobra.Command {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	root := &cobra.Command{
		Use:           "magpie",
		Short:         "Sort files on a work-stealing pool, and see, measure and size that pool",
		Example:       "  magpie sort names.txt\n  magpie help sort",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	root.AddCommand(sortcmd.Command(), sizecmd.Command(), benchcmd.Command(), democmd.Command())
	return root
}

func execute(ctx context.Context, root *cobra.Command) int {
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitOK
	case ctx.Err() != nil:
		return exitInterrupted
	}
	root.PrintErrf("%s: %v\n", cmd.CommandPath(), err)
	if errors.Is(err, linesort.ErrDisorder) {
		return exitUnsorted
	}
	return exitFailed
}
