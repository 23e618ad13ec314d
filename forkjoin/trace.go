package forkjoin

import (
	"cmp"
	"io"
	"time"

	"github.com/magpie/magpie/internal/sched/trace"
)

// Recorder collects a timeline of the jobs that name it in [Trace]: each worker's
// tasks, steals and sleeps. A task here is the job's root or a stolen one, with
// all that its worker ran inside it. Jobs may share a Recorder, also at once.
type Recorder struct{ events trace.Recorder }

// Span is a period that one worker spent in one state.
type Span struct {
	Worker     int // counted from 0
	State      State
	Start, End time.Duration // since the first job began
}

// State is what a worker is doing in a [Span].
type State uint8

// The states of a worker.
const (
	Working  State = iota // running a task
	Stealing              // looking for a task, or waiting briefly for a stolen one
	Asleep                // using no CPU
	Blocked               // inside Worker.Block
)

// String returns the state's name in lower case.
func (s State) String() string { return trace.State(s).String() }

// NewRecorder returns a Recorder that stops after about limit events, of 48 bytes
// each, and notes that it left out the rest. A limit of 0 means 250,000.
// NewRecorder panics if limit is negative.
func NewRecorder(limit int) *Recorder {
	return &Recorder{trace.Recorder{Limit: cmp.Or(mustNotBeNegative("NewRecorder", limit), 250_000)}}
}

// WriteJSON writes the timeline in the Trace Event format, which Perfetto opens.
// Steals appear as arrows from victim to thief.
func (r *Recorder) WriteJSON(w io.Writer) error { return r.events.WriteJSON(w) }

// Spans returns the spans so far, in the order they ended. A worker that never
// started has none.
func (r *Recorder) Spans() []Span {
	var spans []Span
	for _, s := range r.events.Spans() {
		spans = append(spans, Span{s.Worker, State(s.State), s.Start, s.End})
	}
	return spans
}

// Truncated reports whether events were left out.
func (r *Recorder) Truncated() bool { return r.events.Truncated() }
