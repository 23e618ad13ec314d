package executor

import "context"

// Mode says who submits, which decides what a full or closed executor does.
type Mode uint8

const (
	// ByPolicy is a submitter that can wait, or run the task.
	ByPolicy Mode = iota
	// Awaited is ByPolicy for a submitter that will do nothing but wait for the task.
	Awaited
	// Try is a submitter that wants ErrFull whatever the policy.
	Try
	// Timer can neither wait nor run the task. Where the policy asks for either, it leaves the task in line.
	Timer
	// Continuation is a Timer that follows on from accepted work, so a draining executor takes it.
	Continuation
	// InTurn is for the later tasks of a batch, whose first was admitted by the
	// policy. They wait for a place without taking room in the queue, so the
	// submitter must bound their number.
	InTurn
)

// hasCaller reports whether the submitter may be made to wait, or to run user code.
func (m Mode) hasCaller() bool { return m == ByPolicy || m == Awaited }

// Submit offers t, which was made from ctx. After an error the task is
// discarded and its Work hears nothing; after nil, Finish will be called.
func (e *Executor) Submit(ctx context.Context, t *Task, mode Mode) error {
	if ctx.Err() != nil {
		err := ContextError(ctx)
		e.mu.Lock()
		return e.refuse(t, err)
	}
	if (mode.hasCaller() || mode == Try) && t.fitsInbox() && e.slipIn(ctx, arrival{task: t}, mode) {
		return nil
	}
	e.lockAndFollow()
	return e.admit(ctx, t, mode)
}

// Go submits a plain task, which keeps ctx's values but not its cancellation.
func Go[Option ~func(*Options)](ctx context.Context, e *Executor, f func(context.Context), opts []Option, mode Mode) error {
	if len(opts) == 0 {
		return e.goWithoutOptions(ctx, f, mode)
	}
	t := new(struct { // one allocation for both
		Detailed
		set Options
	})
	for _, opt := range opts {
		opt(&t.set)
	}
	t.plain = f
	t.Init(ctx, e, nil, &t.set)
	return e.Submit(ctx, &t.Task, mode)
}

func (e *Executor) goWithoutOptions(ctx context.Context, f func(context.Context), mode Mode) error {
	if nearest(ctx) != nil {
		t := &Detailed{Task: Task{plain: f}}
		t.Init(ctx, e, nil, nil)
		return e.Submit(ctx, &t.Task, mode)
	}
	a := arrival{values: ctx, plain: f}
	if ctx.Err() == nil && e.slipIn(ctx, a, mode) {
		return nil
	}
	return e.Submit(ctx, a.toTask(e), mode)
}

// admit decides what becomes of t, and releases the lock.
func (e *Executor) admit(ctx context.Context, t *Task, mode Mode) error {
	keyIsFree := e.queue.keyIsFree(t)
	if e.phase != open && !e.takesLate(t, mode) {
		if e.config.compute {
			e.runOnCaller(t, late)
			return nil
		}
		return e.refuse(t, ErrClosed)
	}
	switch policy := e.config.Policy; {
	case keyIsFree && e.canStart() || mode != InTurn && e.queueHasRoom():
		e.sampler.stamp(t)
		e.accept(t, keyIsFree)
		e.openInbox(t)
	case mode == InTurn:
		e.sampler.stamp(t)
		e.enqueue(t, inTurn)
	case mode == Try || policy == Reject:
		return e.refuse(t, ErrFull)
	case policy == DropNewest || policy == DropOldest:
		e.drop(t, mode)
		return nil
	case policy == CallerRuns && mode.hasCaller() && !t.keyed(): // a task with a key must wait for its turn
		// A future is deferred only if its submitter is a known task, which can lend its place when it waits.
		if mode == ByPolicy && (t.isPlain() || t.parent.Load() != nil) && e.nestedTooDeep() {
			e.deferSubtask(ctx, t, mode)
		} else {
			e.runOnCaller(t, onCaller)
		}
		return nil
	default:
		return e.standInLine(ctx, t, mode)
	}
	e.unlock()
	return nil
}

// refuse discards t, and releases the lock.
func (e *Executor) refuse(t *Task, err error) error {
	e.counts.Rejected++
	t.state = over
	e.unlock()
	t.Discard()
	return err
}

// queueHasRoom counts the places behind the gate as room, so that the pool still holds workers + queue tasks.
func (e *Executor) queueHasRoom() bool {
	return e.tasks[queued].Len()-e.placesBehindGate() < e.capacity
}

// placesBehindGate returns how many places stand empty only because of the rate limit.
func (e *Executor) placesBehindGate() int {
	if e.gated == nil {
		return 0
	}
	return max(e.freePlaces(), 0)
}

// accept gives t, which is new, a place or else room in the queue. One of them must be free.
func (e *Executor) accept(t *Task, keyIsFree bool) {
	e.counts.Submitted++
	if !keyIsFree || !e.canStart() {
		e.enqueue(t, queued)
		return
	}
	e.active++
	e.queue.holdKey(t)
	if e.makeReady(t); e.batches > 0 {
		e.dispatch() // t may be the first of a batch, which has now made its second
	}
}

// enqueue puts t, which is new, in its flow.
func (e *Executor) enqueue(t *Task, as state) {
	e.queue.push(t)
	e.enter(t, as)
}

// enter gives t, which is in its flow, one of the states that wait for a place.
func (e *Executor) enter(t *Task, as state) {
	t.state = as
	e.tasks[as].Push(&t.inState, t)
	if !t.unwatched && t.submitter == nil { // a submitter in line watches the context itself
		t.Listen((*expiry)(t))
	}
}

// leave undoes enter, and wakes whoever waits for t to leave the line.
func (e *Executor) leave(t *Task) {
	e.tasks[t.state].Remove(&t.inState)
	t.StopListening()
	if t.deferred {
		t.deferred = false
		e.line.deferred--
	}
	if t.submitter != nil {
		e.line.wake(t.submitter)
		t.submitter = nil
	}
}
