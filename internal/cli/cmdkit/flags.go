package cmdkit

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/cli/outfile"
	"github.com/magpie/magpie/runtime/compute"
)

// Workers is the --workers flag. Zero, the default, follows GOMAXPROCS.
type Workers int

// AddFlag adds the flag to cmd.
func (w *Workers) AddFlag(cmd *cobra.Command) {
	cmd.Flags().IntVar((*int)(w), "workers", 0, "use `N` workers (default: one for each core)")
}

// NewPool returns a pool of the chosen size. The caller closes it.
func (w Workers) NewPool(name string) (*compute.Pool, error) {
	opts := []compute.Option{compute.Name(name)}
	if w != 0 {
		opts = append(opts, compute.Workers(int(w)))
	}
	pool, err := compute.New(opts...)
	if err != nil {
		return nil, fmt.Errorf("--workers: %w", err)
	}
	return pool, nil
}

// Trace is the --trace flag.
type Trace struct {
	path     string
	file     *outfile.File
	recorder *forkjoin.Recorder
}

// AddFlag adds the flag to cmd.
func (t *Trace) AddFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.path, "trace", "", "record tasks, steals and sleeps in `FILE`, which ui.perfetto.dev opens")
}

// Start checks that the file can be written, and returns the options that record a job in it.
// Without the flag there are none.
func (t *Trace) Start() ([]forkjoin.Option, error) {
	if t.path == "" {
		return nil, nil
	}
	var err error
	if t.file, err = outfile.Check(t.path); err != nil {
		return nil, err
	}
	t.recorder = forkjoin.NewRecorder(0)
	return []forkjoin.Option{forkjoin.Trace(t.recorder)}, nil
}

// Save writes what was recorded since Start, if the flag was given.
func (t *Trace) Save(ctx context.Context) error {
	if t.file == nil {
		return nil
	}
	return t.file.Write(ctx, t.recorder.WriteJSON)
}
