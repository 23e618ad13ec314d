package sortcmd

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/magpie/magpie/internal/cli/cmdkit"
	"github.com/magpie/magpie/internal/cli/linesort"
	"github.com/magpie/magpie/runtime/compute"
)

const (
	progressDelay    = 500 * time.Millisecond // a shorter run draws nothing
	progressInterval = 200 * time.Millisecond
)

// A monitor follows a sort, for the progress bar and for --stats.
type monitor struct {
	pool *compute.Pool

	mu       sync.Mutex
	progress linesort.Progress
	starts   []mark // of each phase so far
}

type mark struct {
	phase linesort.Phase
	time  time.Time
	stats compute.Stats
}

func newMonitor(pool *compute.Pool) *monitor { return &monitor{pool: pool} }

func (m *monitor) mark(phase linesort.Phase) mark { return mark{phase, time.Now(), m.pool.Stats()} }

func (m *monitor) update(p linesort.Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p.Phase != m.progress.Phase {
		m.starts = append(m.starts, m.mark(p.Phase))
	}
	m.progress = p
}

func (m *monitor) current() (p linesort.Progress, phasesDone int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.progress, len(m.starts) - 1
}

func volume(p linesort.Progress) string {
	return fmt.Sprintf("%s lines, %s", humanize.Comma(int64(p.Lines)), humanize.IBytes(uint64(p.Bytes)))
}

// showProgress draws a bar on w, if that is a terminal, until hide is called.
func (m *monitor) showProgress(w io.Writer) (hide func()) {
	if !cmdkit.IsTerminal(w) {
		return func() {}
	}
	stop := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		bar := cmdkit.Progress(w, linesort.Phases, "")
		for wait := progressDelay; ; wait = progressInterval {
			select {
			case <-stop:
				if bar.IsStarted() {
					_ = bar.Finish()
				}
				return
			case <-time.After(wait):
			}
			// Nothing counts as read until a buffer is full, so the bar stays out of the way of a person who types.
			if p, done := m.current(); p.Bytes > 0 {
				bar.Describe(fmt.Sprintf("%s %s", p.Phase, volume(p)))
				_ = bar.Set(done)
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stop)
		drawing.Wait()
	})
}

func (m *monitor) writeStats(w io.Writer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	fmt.Fprintf(w, "%s, workers: %d\n", volume(m.progress), m.pool.Workers())
	fmt.Fprintf(w, "%-5s %10s %8s %8s\n", "phase", "ms", "forks", "steals")
	row := func(name linesort.Phase, from, to mark) {
		fmt.Fprintf(w, "%-5s %10.1f %8d %8d\n", name, 1000*to.time.Sub(from.time).Seconds(),
			to.stats.Forks-from.stats.Forks, to.stats.Steals-from.stats.Steals)
	}
	marks := append(m.starts, m.mark(""))
	for i, start := range m.starts {
		row(start.phase, start, marks[i+1])
	}
	row("total", marks[0], marks[len(marks)-1])
}
