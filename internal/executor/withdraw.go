package executor

// withdraw takes out t, which waits for a place and will not get one. It reports whether
// t counts as accepted. A deferred task does, though it is not yet counted as submitted.
func (e *Executor) withdraw(t *Task) (accepted bool) {
	accepted = t.state == queued || t.deferred
	if t.deferred {
		e.counts.Submitted++
	}
	e.leave(t)
	e.queue.remove(t)
	t.state = over
	return accepted
}

// drop makes room for t, or drops it if there is nothing to drop in its stead.
// It releases the lock.
func (e *Executor) drop(t *Task, mode Mode) {
	e.sampler.stamp(t)
	e.counts.Submitted++
	e.counts.Dropped++
	victim := t
	if e.config.Policy == DropOldest && e.tasks[queued].Len() > 0 {
		victim = e.tasks[queued].First()
		e.enqueue(t, queued)
		e.withdraw(victim)
		e.dispatch()
	}
	victim.state = over
	e.errands++
	e.unlock()
	if mode.hasCaller() {
		e.settleUnstarted(victim, ErrDropped, true)
	} else {
		go e.settleUnstarted(victim, ErrDropped, true) // the handler is user code
	}
}

// expiry is a task as the listener to its own context.
type expiry Task

func (t *expiry) ContextEnded() { (*Task)(t).Expire() }

// Expire withdraws t if its context has ended and it has no place yet.
func (t *Task) Expire() {
	if t.Ended() {
		t.abandon(ContextError(t))
	}
}

// abandon fails t with err if it waits for a place, unless its submitter is there to do so.
func (t *Task) abandon(err error) {
	e := t.exec
	e.lock()
	if !t.state.waitsForPlace() || t.hasSubmitterInLine() {
		e.unlock()
		return
	}
	accepted := e.withdraw(t)
	if accepted {
		e.counts.Expired++
	} else {
		e.counts.Rejected++
	}
	e.dispatch()
	e.errands++
	e.unlock()
	if accepted {
		e.settleUnstarted(t, err, t.isPlain())
	} else {
		defer e.endErrand()
		t.Discard()
		t.deliver(End{Err: err})
	}
}

// settleUnstarted ends an accepted task that has been withdrawn. The caller has counted an errand for it.
func (e *Executor) settleUnstarted(t *Task, err error, report bool) {
	defer e.endErrand()
	t.Discard()
	defer t.deliver(End{Err: err, Reported: report})
	e.tellUnstarted(t, err, report)
}
