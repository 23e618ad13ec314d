package executor

import "time"

// Counts are the totals since a pool was made. They wrap at 2⁶⁴, and their sums still hold if they do.
type Counts struct {
	Submitted  uint64 // accepted, including those dropped on arrival
	Completed  uint64 // ran and returned no error
	Failed     uint64 // ran and returned an error, panicked or called Goexit
	Dropped    uint64 // discarded by a drop policy
	Expired    uint64 // cancelled or timed out before they started
	HandedBack uint64 // returned unstarted by an immediate shutdown
	Rejected   uint64 // never accepted, so not part of Submitted

	// Total seconds between acceptance and start, and between start and end, of
	// the tasks that have ended. They are estimates from one task in 64 while
	// tasks arrive less than 5 µs apart. A Duration would overflow within days
	// on a large pool.
	QueueSeconds, RunSeconds float64
}

// Stats is a snapshot taken at one instant, in which
//
//	Submitted = Active + InPlace + Queued + Completed + Failed + Dropped + Expired + HandedBack
type Stats struct {
	MaxWorkers int // the current limits
	MaxQueued  int

	Workers int // goroutines, busy or idle
	Active  int // tasks that hold one of the MaxWorkers places
	InPlace int // tasks that run on a waiting task's place, or on their submitter
	Queued  int
	Waiting int // submissions that wait for room

	Counts
}

// Stats returns a consistent snapshot.
func (e *Executor) Stats() Stats {
	e.lockAndFollow()
	defer e.unlock()
	return Stats{
		MaxWorkers: e.places, MaxQueued: e.capacity,
		Workers: e.workers, Active: e.active, InPlace: e.inPlace + e.late, Queued: e.queue.len, Waiting: e.line.len,
		Counts: e.counts,
	}
}

// record counts the task that w has finished with.
func (e *Executor) record(w *worker) {
	t := w.task
	t.state = over
	switch {
	case !w.end.Started:
		e.counts.Expired++
		return
	case w.end.Err != nil:
		e.counts.Failed++
	default:
		e.counts.Completed++
	}
	if t.weight != 0 {
		e.counts.QueueSeconds += w.queued.Seconds() * float64(t.weight)
		e.counts.RunSeconds += w.took.Seconds() * float64(t.weight)
	}
}

// sampler picks the tasks to time: all of them, unless they come so fast that
// three readings of the clock would be much of their cost.
type sampler struct {
	epoch  time.Time // never changes
	last   time.Duration
	streak int // samples in a row that came quickly, up to quickStreak
	skip   int
}

const (
	quickGap    = 5 * time.Microsecond
	quickStreak = 256
	sparseRate  = 64
)

func (s *sampler) now() time.Duration { return time.Since(s.epoch) }

func (s *sampler) stamp(t *Task) {
	if s.skip > 0 {
		s.skip--
		return
	}
	s.sample(t)
}

func (s *sampler) sample(t *Task) {
	t.since, t.weight = s.now(), 1
	gap := t.since - s.last
	s.last = t.since
	switch {
	case s.streak == quickStreak && gap < sparseRate*quickGap:
		t.weight, s.skip = sparseRate, sparseRate-1
	case s.streak == quickStreak:
		// Perhaps only a pause: one more slow gap ends the streak.
		s.streak--
	case gap < quickGap:
		s.streak++
	default:
		s.streak = 0
	}
}
