package executor

import "time"

// Counts and Stats are aliases of unnamed types, so that packages blocking and
// compute can each declare and document the very same types.
type (
	// Counts are the totals since an executor was made.
	Counts = struct {
		Submitted, Completed, Failed, Dropped, Expired, HandedBack, Rejected uint64
		QueueSeconds, RunSeconds                                             float64
	}
	// Stats is a snapshot of one instant.
	Stats = struct {
		MaxWorkers, MaxQueued, Workers, Active, InPlace, Queued, Waiting int
		Counts
	}
)

// Stats returns a consistent snapshot, which takes in e's continuations.
func (e *Executor) Stats() (s Stats) {
	for _, e := range e.parts() {
		e.lockAndFollow()
		behindGate := min(max(e.tasks[queued].Len()-e.capacity, 0), e.placesBehindGate())
		s.MaxWorkers, s.MaxQueued = e.places, e.capacity
		s.Workers += e.workers
		s.Active += e.active + behindGate
		s.InPlace += e.inPlace + e.late
		s.Queued += e.tasks[queued].Len() - behindGate
		s.Waiting += e.tasks[lined].Len() + e.tasks[inTurn].Len()
		s.Submitted += e.counts.Submitted
		s.Completed += e.counts.Completed
		s.Failed += e.counts.Failed
		s.Dropped += e.counts.Dropped
		s.Expired += e.counts.Expired
		s.HandedBack += e.counts.HandedBack
		s.Rejected += e.counts.Rejected
		s.QueueSeconds += e.counts.QueueSeconds
		s.RunSeconds += e.counts.RunSeconds
		e.unlock()
	}
	return s
}

// parts returns the executors of e's pool.
func (e *Executor) parts() []*Executor {
	if e.continuations == e {
		return []*Executor{e}
	}
	return []*Executor{e, e.continuations}
}

// result is what became of a task that had a place.
type result struct {
	End
	handedBack  bool // by Abort, while it waited for the rate limit
	queued, ran time.Duration
	callback    callback
}

func (e *Executor) record(t *Task, r *result) {
	switch {
	case r.handedBack:
		e.counts.HandedBack++
	case !r.Started:
		e.counts.Expired++
	case r.Err != nil:
		e.counts.Failed++
	default:
		e.counts.Completed++
	}
	if t.weight != 0 && r.Started {
		e.counts.QueueSeconds += r.queued.Seconds() * float64(t.weight)
		e.counts.RunSeconds += r.ran.Seconds() * float64(t.weight)
	}
}

// sampler numbers the tasks and picks those to time: all of them, except in a burst.
type sampler struct {
	epoch    time.Time // never changes
	timesAll bool      // never changes
	inBurst  bool
	number   uint32        // of the latest task
	last     time.Duration // when the latest timed task came
	streak   int           // how many timed tasks in a row came quickly
}

func (s *sampler) now() time.Duration { return time.Since(s.epoch) }

func (s *sampler) time(t *Task, weight uint8) { t.since, t.weight = s.now(), weight }

// stamp numbers t, and notes when it came if it is to be timed.
func (s *sampler) stamp(t *Task) {
	t.number, t.weight = s.number+1, 0
	if s.inBurst {
		if t.number%burstSample == 0 {
			s.time(t, burstSample)
		}
		s.count(t)
		return
	}
	s.number++
	s.time(t, 1)
	if s.streak++; t.since-s.last >= burstGap {
		s.streak = 0
	}
	s.last, s.inBurst = t.since, s.streak >= burstLength && !s.timesAll
}

// count counts a task of a burst, which may be nil if it is not timed. A slow
// sample ends the burst. That may be only a pause, so one quick task restarts it.
func (s *sampler) count(t *Task) {
	if s.number++; t != nil && t.weight != 0 {
		s.last, s.inBurst = t.since, t.since-s.last < burstSample*burstGap
	}
}

// skip counts n uses of parked leases. It stops short of the next one to be timed.
func (s *sampler) skip(n uint32) { s.number += min(n, burstSample-1-s.number%burstSample) }
