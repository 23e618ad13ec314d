package forkjoin

import (
	"cmp"
	"io"

	"github.com/magpie/magpie/internal/sched/trace"
)

// Recorder collects a timeline of the jobs that name it in [Trace]: each worker's
// tasks, steals and sleeps. A task here is the job's root or a stolen one, with
// all that its worker ran inside it. Jobs may share a Recorder, also at once.
type Recorder trace.Recorder

// Span is a stretch of one worker's time. Its fields are Worker (an int, from 0),
// State, and Start and End (each a time.Duration since the first job began).
type Span = trace.Span

// State is what a worker is doing in a [Span].
type State = trace.State

// The states of a worker.
const (
	Working  = trace.Working  // running a task
	Stealing = trace.Stealing // looking for a task, or waiting briefly for a stolen one
	Asleep   = trace.Asleep   // using no CPU
	Blocked  = trace.Blocked  // inside Worker.Block
)

// NewRecorder returns a Recorder that stops after about limit events, of 32 bytes
// each, and notes that it left out the rest. A limit of 0 means 250,000.
// NewRecorder panics if limit is negative.
func NewRecorder(limit int) *Recorder {
	return (*Recorder)(trace.NewRecorder(cmp.Or(mustNotBeNegative("NewRecorder", limit), 250_000)))
}

// WriteJSON writes the timeline in the Trace Event format, which Perfetto opens.
// Steals appear as arrows from victim to thief.
func (r *Recorder) WriteJSON(w io.Writer) error { return (*trace.Recorder)(r).WriteJSON(w) }

// Spans returns the spans so far, in the order they ended. A worker that never
// started has none.
func (r *Recorder) Spans() []Span { return (*trace.Recorder)(r).Spans() }

// Truncated reports whether events were left out.
func (r *Recorder) Truncated() bool { return (*trace.Recorder)(r).Truncated() }
