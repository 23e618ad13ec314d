// Package pooltest is what the tests of the pools, futures and scheduler share.
package pooltest

import (
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/executor"
)

// Log is a list that any goroutine may add to.
type Log[T any] struct {
	mu    sync.Mutex
	items []T
}

// Add appends x.
func (l *Log[T]) Add(x T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, x)
}

// All returns what has been added so far.
func (l *Log[T]) All() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}

// Reports collects what an error handler hears.
type Reports = Log[error]

// Only returns the one item in l, and fails the test if there are more or none.
func Only[T any](t testing.TB, l *Log[T]) T {
	t.Helper()
	items := l.All()
	require.Len(t, items, 1)
	return items[0]
}

// Gauge tracks the most goroutines that were ever inside During at once.
type Gauge struct {
	mu        sync.Mutex
	now, peak int
}

// During counts the caller while f runs.
func (g *Gauge) During(f func()) {
	g.add(1)
	defer g.add(-1)
	f()
}

// Sleep counts the caller for d.
func (g *Gauge) Sleep(d time.Duration) { g.During(func() { time.Sleep(d) }) }

// Peak returns the highest count.
func (g *Gauge) Peak() int { return g.add(0) }

func (g *Gauge) add(n int) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.peak = max(g.peak, g.now)
	return g.peak
}

// AddsUp reports whether a snapshot accounts for every submitted task.
func AddsUp(s executor.Stats) bool {
	return s.Submitted == uint64(s.Active+s.InPlace+s.Queued)+s.Completed+s.Failed+s.Dropped+s.Expired+s.HandedBack
}

// RequireAtRest checks that a pool has no task or goroutine, and that its counters add up.
func RequireAtRest(t testing.TB, s executor.Stats) {
	t.Helper()
	require.Equal(t, executor.Stats{MaxWorkers: s.MaxWorkers, MaxQueued: s.MaxQueued, Counts: s.Counts}, s)
	require.True(t, AddsUp(s), "%+v", s)
}

// CollectUntil runs the garbage collector until done says so. It is not for use in a synctest bubble.
func CollectUntil(t testing.TB, done func() bool) {
	t.Helper()
	require.Eventually(t, func() bool { runtime.GC(); return done() }, 20*time.Second, time.Millisecond)
}

// Object is big enough not to share an allocation with others.
type Object [64]byte

// NewObject returns an object, and a function that reports whether it has been collected.
func NewObject() (o *Object, collected func() bool) {
	o = new(Object)
	p := weak.Make(o)
	return o, func() bool { return p.Value() == nil }
}

// LiveHeap returns the bytes that are in use after a collection.
func LiveHeap() int64 {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// RequireHeapFallsTo collects until at most limit bytes are in use, which gives cleanups time to run.
func RequireHeapFallsTo(t testing.TB, limit int64) {
	t.Helper()
	CollectUntil(t, func() bool { return LiveHeap() <= limit })
}

// CaptureLog collects what the default slog logger is given until the test ends,
// a line for each record.
func CaptureLog(t testing.TB) *Log[string] {
	lines := new(Log[string])
	log.SetOutput(lineWriter{lines})
	t.Cleanup(func() { log.SetOutput(os.Stderr) })
	return lines
}

type lineWriter struct{ lines *Log[string] }

func (w lineWriter) Write(line []byte) (int, error) {
	w.lines.Add(string(line))
	return len(line), nil
}

// Count returns how many of the lines contain text.
func Count(lines *Log[string], text string) (n int) {
	for _, line := range lines.All() {
		if strings.Contains(line, text) {
			n++
		}
	}
	return n
}
