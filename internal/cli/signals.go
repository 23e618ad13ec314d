package cli

import (
	"context"
	"os"
	"os/signal"

	"github.com/magpie/magpie/internal/cli/outfile"
)

// catchSignals returns a context that ends at the first signal that would have ended the process, so that
// the command can clean up. A second signal waits only until the output file is whole.
func catchSignals() context.Context {
	signals := make(chan os.Signal, 2)
	for _, fatal := range fatalSignals() {
		if !signal.Ignored(fatal) { // as under nohup
			signal.Notify(signals, fatal)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		cancel()
		<-signals
		outfile.Exit(exitInterrupted)
	}()
	return ctx
}
