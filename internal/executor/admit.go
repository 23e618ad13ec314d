package executor

import "context"

// Mode says who submits, which decides what a full or closed executor does.
type Mode uint8

const (
	// ByPolicy is a submitter that can wait, or run the task.
	ByPolicy Mode = iota
	// Try is a submitter that wants ErrFull whatever the policy.
	Try
	// Timer cannot wait and runs nothing: where it would, its task stands in line alone.
	Timer
	// Continuation is a Timer that follows on from accepted work, so a draining executor takes it.
	Continuation
)

// Submit offers t, which was made from ctx. After an error the task is
// discarded and its Work hears nothing; after nil, Finish will be called.
func (e *Executor) Submit(ctx context.Context, t *Task, mode Mode) error {
	if ctx.Err() != nil {
		e.mu.Lock()
		return e.refuse(t, ContextError(ctx))
	}
	// A task that can expire has to be watched from the moment it is queued.
	canExpire := t.finite && (ctx.Done() != nil || t.scope.Load() != nil)
	if !canExpire && mode <= Try && e.slipIn(t) {
		return nil
	}
	e.lockAndFollow()
	if e.phase == open && e.hasRoom() {
		e.accept(t)
		e.openInbox(t)
		e.unlock()
		return nil
	}
	return e.submitSlowly(ctx, t, mode)
}

func (e *Executor) lockAndFollow() {
	if e.config.Follow == nil {
		e.lock()
		return
	}
	places := e.config.Follow()
	e.lock()
	e.places = places
	e.refill()
}

// submitSlowly deals with a closed or full executor. It releases the lock.
func (e *Executor) submitSlowly(ctx context.Context, t *Task, mode Mode) error {
	if e.phase != open && !e.takesLate(ctx, mode) {
		if e.config.CallerRunsWhenClosed {
			e.runOnCaller(t, late)
			return nil
		}
		return e.refuse(t, ErrClosed)
	}
	policy := e.config.Policy
	switch {
	case e.hasRoom():
		e.accept(t)
	case mode == Try || policy == Reject:
		return e.refuse(t, ErrFull)
	case policy == DropNewest || policy == DropOldest:
		e.drop(t, mode)
		return nil
	case mode != ByPolicy:
		t.state = lined
		e.line.push(t)
		e.watch(t)
	case policy == CallerRuns:
		e.runOnCaller(t, onCaller)
		return nil
	default:
		return e.standInLine(ctx, t)
	}
	e.unlock()
	return nil
}

// refuse releases the lock.
func (e *Executor) refuse(t *Task, err error) error {
	e.counts.Rejected++
	t.state = over
	e.unlock()
	t.Discard()
	return err
}

func (e *Executor) hasPlace() bool { return e.active-e.spares < e.places }
func (e *Executor) hasRoom() bool  { return e.hasPlace() || e.queue.len < e.capacity }

func (e *Executor) count(t *Task) {
	e.counts.Submitted++
	e.sampler.stamp(t)
}

// accept needs room.
func (e *Executor) accept(t *Task) {
	e.count(t)
	if e.hasPlace() {
		e.active++
		e.makeReady(t)
	} else {
		e.enqueue(t)
	}
}

func (e *Executor) makeReady(t *Task) {
	e.stopWaiting(t, ready)
	e.ready.push(t)
}

func (e *Executor) enqueue(t *Task) {
	t.state = queued
	e.queue.push(t)
	if t.details != nil {
		e.watch(t)
	}
}

// refill moves tasks forward after a place or room in the queue has come free.
// Room goes to the line before the lock is released, so nobody can barge in.
func (e *Executor) refill() {
	for e.queue.len > 0 && e.hasPlace() {
		e.active++
		e.makeReady(e.queue.pop())
	}
	for e.line.len > 0 && e.hasRoom() {
		t := e.line.pop()
		e.accept(t)
		if t.details.verdict != nil {
			e.tellAccepted(t.details.verdict)
		}
	}
}

// drop makes room for t, or drops it if there is nothing to drop in its stead.
// It releases the lock.
func (e *Executor) drop(t *Task, mode Mode) {
	e.count(t)
	victim := t
	if e.config.Policy == DropOldest && e.queue.len > 0 {
		victim = e.queue.pop()
		e.enqueue(t)
	}
	e.stopWaiting(victim, over)
	e.counts.Dropped++
	e.errands++
	e.unlock()
	if mode == ByPolicy {
		e.settleUnstarted(victim, ErrDropped, true)
	} else {
		go e.settleUnstarted(victim, ErrDropped, true) // the handler is user code
	}
}

// settleUnstarted is the errand of ending a task that has left the lists.
func (e *Executor) settleUnstarted(t *Task, err error, report bool) {
	defer e.endErrand()
	defer t.deliver(End{Err: err, Reported: report})
	if report {
		e.Report(t.Label(), err)
	}
}

func (e *Executor) endErrand() {
	e.mu.Lock()
	e.errands--
	e.wakeDrainers()
	e.unlock()
}
