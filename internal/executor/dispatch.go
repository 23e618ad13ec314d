package executor

// freePlaces is negative while the pool is over its limit.
func (e *Executor) freePlaces() int { return e.places - e.active + e.lending.freed.Len() }

func (e *Executor) hasPlace() bool { return e.freePlaces() > 0 }
func (e *Executor) canStart() bool { return e.hasPlace() && e.gated == nil }

func (e *Executor) waitingForPlace() int {
	return e.tasks[queued].Len() + e.tasks[lined].Len() + e.tasks[inTurn].Len()
}

// dispatch moves tasks forward after a place, a key or room in the queue has come
// free. Room goes to the line before the lock is released, so nobody can barge in.
func (e *Executor) dispatch() {
	if e.lending.sharers > 0 {
		e.resumeAll()
		e.lend()
		e.fillFreePlaces()
		e.lend() // a batch may have made its next task meanwhile
	} else {
		for e.hasPlace() && e.startNext() {
		}
	}
	for e.tasks[lined].Len() > 0 && e.queueHasRoom() {
		t := e.tasks[lined].First()
		e.counts.Submitted++
		e.leave(t)
		e.enter(t, queued)
	}
	if len(e.lending.foreign) > 0 && e.waitingForPlace() == 0 {
		clear(e.lending.foreign) // their requests are all stale
	}
}

// startNext gives a free place to the task that is next, and reports whether there was one.
func (e *Executor) startNext() bool {
	if e.gated != nil {
		return false
	}
	t := e.queue.next(e.sampler.number)
	if t != nil {
		e.active++
		e.start(t)
	}
	return t != nil
}

// start takes t out of its flow, once it has been found a place.
func (e *Executor) start(t *Task) {
	if t.state != queued {
		e.counts.Submitted++
	}
	e.leave(t)
	e.queue.take(t)
	e.makeReady(t)
}

// makeReady leaves t, which has a place, for a worker or for the caller of Acquire.
func (e *Executor) makeReady(t *Task) {
	t.state = ready
	if e.config.RateLimit != nil {
		e.gated = t
	}
	switch work := t.work.(type) {
	case *acquisition:
		t.state = running
		work.Finish(End{})
		return
	case *batchTask:
		work.batch.taskPlaced()
	}
	e.tasks[ready].Push(&t.inState, t)
}

// vacate counts t, which had a place or ran on its caller, and frees what it held.
// It returns the task that had lent t the place, if any.
func (e *Executor) vacate(t *Task, r *result) (lender *sharer) {
	if e.fetched.mixed && e.inbox.news.Load() {
		e.flushInbox(false)
	}
	switch {
	case t.state == onCaller:
		e.inPlace--
	case t.state == late:
		e.late--
	case t.sharer != nil:
		lender = e.removeSharer(t)
	default:
		e.active--
	}
	t.state = over
	e.record(t, r)
	e.queue.freeKey(t)
	if item, ok := t.work.(*batchTask); ok && r.Started {
		item.batch.taskEnded(item)
	}
	e.dispatch()
	return lender
}
