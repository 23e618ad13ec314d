package trace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// An event is one entry of a Trace Event file. Times are in microseconds.
type event struct {
	Name     string            `json:"name"`
	Category string            `json:"cat,omitempty"`
	Phase    string            `json:"ph"`
	Time     float64           `json:"ts"`
	Duration *float64          `json:"dur,omitempty"`
	Process  int               `json:"pid"`
	Thread   int               `json:"tid"`
	Flow     int               `json:"id,omitempty"`
	Binding  string            `json:"bp,omitempty"`
	Scope    string            `json:"s,omitempty"`
	Args     map[string]string `json:"args,omitempty"`
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// WriteJSON writes what has been recorded as a Trace Event file.
func (r *Recorder) WriteJSON(w io.Writer) error {
	events, truncated := r.events()
	return json.NewEncoder(w).Encode(struct {
		Events []event         `json:"traceEvents"`
		Unit   string          `json:"displayTimeUnit"`
		Other  map[string]bool `json:"otherData"`
	}{events, "ns", map[string]bool{"truncated": truncated}})
}

func (r *Recorder) events() (events []event, truncated bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Viewers treat process and thread 0 as the kernel's, so both count from 1.
	add := func(worker int, e event) {
		e.Process, e.Thread = 1, worker+1
		events = append(events, e)
	}

	add(0, event{Name: "process_name", Phase: "M", Args: map[string]string{"name": "magpie"}})
	for i, row := range r.rows {
		name := fmt.Sprintf("worker %d", i)
		if row.pool != "" {
			name += " of " + row.pool
		}
		add(i, event{Name: "thread_name", Phase: "M", Args: map[string]string{"name": name}})
	}

	var end time.Duration
	for _, s := range r.spans {
		name := s.State.String()
		if s.State == Working {
			name = cmp.Or(s.Task, "task")
		}
		add(s.Worker, event{Name: name, Category: "worker", Phase: "X", Time: micros(s.Start), Duration: new(micros(s.End - s.Start))})
		end = max(end, s.End)
	}
	for i, s := range r.steals {
		add(s.Victim, event{Name: "steal", Category: "steal", Phase: "s", Time: micros(s.At), Flow: i + 1})
		// A nanosecond later, the stolen task is the only slice around the arrow's head.
		add(s.Thief, event{Name: "steal", Category: "steal", Phase: "f", Time: micros(s.At + 1), Flow: i + 1, Binding: "e"})
	}
	if r.truncated {
		add(0, event{Name: fmt.Sprintf("trace truncated after %d events", r.Limit), Phase: "i", Time: micros(end), Scope: "g"})
	}
	return events, r.truncated
}
