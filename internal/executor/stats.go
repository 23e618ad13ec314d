package executor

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
