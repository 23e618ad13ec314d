// Package trace records what the workers of a job do, and writes it in the
// Trace Event format.
package trace

import (
	"slices"
	"time"

	"github.com/magpie/magpie/internal/sched/shim"
)

// State is what a worker is doing.
type State uint8

// A worker's states.
const (
	Working  State = iota // running a task
	Stealing              // looking for a task, or waiting briefly for a stolen one
	Asleep                // using no CPU
	Blocked               // inside Worker.Block
)

func (s State) String() string { return [...]string{"working", "stealing", "asleep", "blocked"}[s] }

// Span is a period that one worker spent in one state.
type Span struct {
	Worker     int
	State      State
	Start, End time.Duration // since the first job began
	Task       string        // the name of the worker's task, if that has one
}

// A steal is one task changing hands.
type steal struct {
	Victim, Thief int
	At            time.Duration
}

// Recorder collects the spans and steals of any number of jobs, up to a limit.
type Recorder struct {
	Limit int // how many events it keeps

	mu        shim.Mutex
	begun     bool
	origin    time.Duration // when the first job began
	spans     []Span
	steals    []steal
	truncated bool
	rows      []row
}

// A row is one line of the timeline. Goroutines come and go, so a row follows a
// place: it is asleep while no goroutine has it.
type row struct {
	session *Session // nil while no job uses the row
	pool    string
	task    string
	state   State
	since   time.Duration
}

// Session is one job's use of a recorder.
type Session struct {
	*Recorder
	pool  string
	start time.Duration
	ended bool
}

// Spans returns the finished spans, in the order they ended.
func (r *Recorder) Spans() []Span {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.spans)
}

// Truncated reports whether events were left out.
func (r *Recorder) Truncated() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.truncated
}

// Begin starts recording a job.
func (r *Recorder) Begin(pool string) *Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.begun {
		r.begun, r.origin = true, shim.Now()
	}
	return &Session{Recorder: r, pool: pool, start: shim.Now() - r.origin}
}

// Enter gives a goroutine the job's first sleeping row, or a new one, and
// returns its index.
func (s *Session) Enter(state State) (own int) {
	s.record(func(now time.Duration) {
		i := slices.IndexFunc(s.rows, func(r row) bool { return r.session == s && r.state == Asleep })
		if i < 0 {
			if i = slices.IndexFunc(s.rows, func(r row) bool { return r.session == nil && r.pool == s.pool }); i < 0 {
				i, s.rows = len(s.rows), append(s.rows, row{})
			}
			since := max(s.start, s.rows[i].since)
			if state == Working {
				since = now
			}
			s.rows[i] = row{session: s, pool: s.pool, state: Asleep, since: since}
		}
		own = i
		s.change(i, state, now)
	})
	return own
}

// Switch notes that a goroutine's state has changed.
func (s *Session) Switch(own int, state State) {
	s.record(func(now time.Duration) {
		if s.rows[own].state != state {
			s.change(own, state, now)
		}
	})
}

// NameTask starts a span for the named task. The name lasts until the next, or until
// the goroutine gives up its row.
func (s *Session) NameTask(own int, name string) {
	s.record(func(now time.Duration) {
		s.change(own, s.rows[own].state, now)
		s.rows[own].task = name
	})
}

// Steal notes that thief starts a task that it took from victim.
func (s *Session) Steal(victim, thief int) {
	s.record(func(now time.Duration) {
		s.change(thief, Working, now)
		if victim != thief && victim < len(s.rows) && s.rows[victim].session == s {
			s.steals = append(s.steals, steal{victim, thief, now})
		}
	})
}

// End closes the job's rows. What its helpers do on their way out is ignored.
func (s *Session) End() {
	s.record(func(now time.Duration) {
		for i := range s.rows {
			if s.rows[i].session == s {
				s.change(i, Asleep, now)
				s.rows[i].session = nil
			}
		}
		s.ended = true
	})
}

func (s *Session) record(f func(now time.Duration)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended || s.truncated {
		return
	}
	now := shim.Now() - s.origin
	if s.truncated = len(s.spans)+len(s.steals) >= s.Limit; !s.truncated {
		f(now)
		return
	}
	// Every row ends at one instant, so that no arrow is left without its tasks.
	for i := range s.rows {
		if s.rows[i].session != nil {
			s.change(i, Asleep, now)
		}
	}
}

func (r *Recorder) change(i int, state State, now time.Duration) {
	row := &r.rows[i]
	if now > row.since || row.state == Working {
		r.spans = append(r.spans, Span{i, row.state, row.since, now, row.task})
	}
	if row.state, row.since = state, now; state == Asleep {
		row.task = ""
	}
}
