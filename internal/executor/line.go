package executor

import (
	"context"
	"time"
)

// line keeps the order in which tasks came, which their flows do not.
type line struct {
	lined    chain[Task] // not empty only while the queue is full
	inTurn   chain[Task]
	queued   chain[Task] // those that are not in the plain flow
	promised int         // tasks in line whose submitters have gone on

	// Submitters are woken in a relay, each by the one before. Were the workers
	// to wake one for each task they end, they would be slowed to the submitters'
	// pace, the queue would stay full and every submission would sleep: 100 submitters
	// on a queue of 16 would take six times as long.
	relay    []chan struct{} // submitters who have yet to be woken
	relaying bool            // one who has been woken is going to wake the next
}

// orderOf returns the chain that t belongs in, if any.
func (l *line) orderOf(t *Task, q *queue) *chain[Task] {
	switch {
	case t.state == lined:
		return &l.lined
	case t.state == inTurn:
		return &l.inTurn
	case t.details.flow != &q.plain:
		return &l.queued
	}
	return nil
}

func (t *Task) hasSubmitterInLine() bool {
	return t.state == lined && t.details.submitter != nil && !t.details.promised
}

// standInLine is for a task that a full executor neither takes nor refuses. It releases the lock.
func (e *Executor) standInLine(ctx context.Context, t *Task, mode Mode) error {
	if t.details == nil {
		t.details = &details{options: &noOptions}
	}
	e.sampler.stamp(t)
	_, acquires := t.details.work.(*acquisition)
	if mode > Try || acquires {
		e.enqueue(t, lined)
		e.unlock()
		return nil
	}
	if parent := t.parent().placeHolder(); parent != nil && parent.exec == e && parent.state == running {
		e.deferSubtask(ctx, parent, t, mode)
		return nil
	}

	woken := make(chan struct{}, 1)
	t.details.submitter = woken
	e.enqueue(t, lined)
	e.unlock()
	w := BeginWait(ctx, nil)
	err := e.sleepInLine(ctx, t, w, woken)
	switch t.state {
	case lined:
		t.details.submitter = nil
		e.withdraw(t)
		e.dispatch()
		err = e.refuse(t, err)
	case fresh: // sent away by a shutdown
		e.unlock()
		e.lock()
		err = e.admit(ctx, t, mode)
	default:
		err = nil
		e.unlock()
	}
	w.End(err)
	return err
}

// deferSubtask puts t in line and lets its parent go on, since parent may hold the
// very place that t needs. So that the line stays short, a parent whose previous
// subtask is still there first waits for that one, and lends it its place. It
// releases the lock.
func (e *Executor) deferSubtask(ctx context.Context, parent, t *Task, mode Mode) {
	t.details.promised = true
	e.line.promised++
	e.enqueue(t, lined)
	if mode == Awaited {
		e.unlock()
		return
	}
	s := e.sharerOf(parent)
	previous := s.deferred
	s.deferred = t
	if e.line.promised <= freeDeferrals || s.depth >= maxLoanDepth || previous == nil || previous.state != lined {
		e.unlock()
		return
	}
	woken := make(chan struct{}, 1)
	previous.details.submitter = woken
	e.unlock()
	w := BeginWait(ctx, nil)
	err := e.sleepInLine(ctx, previous, w, woken)
	previous.details.submitter = nil
	e.unlock()
	w.end(err, afterBorrower)
}

// sleepInLine waits for t to leave the line, and returns why it gave up if it
// did. It returns with the lock held.
func (e *Executor) sleepInLine(ctx context.Context, t *Task, w *Waiter, woken chan struct{}) (err error) {
	var timeout <-chan time.Time
	if deadline, _ := t.Deadline(); t.details.options.Timed {
		timer := time.NewTimer(time.Until(deadline))
		defer timer.Stop()
		timeout = timer.C
	}
	w.Await(t)
	select {
	case <-woken:
		e.mu.Lock()
		e.line.passRelayOn()
		return nil
	case <-ctx.Done():
		err = ContextError(ctx)
	case <-timeout:
		err = context.DeadlineExceeded
	case <-w.Stuck():
		err = ErrKeyWait
	}
	e.mu.Lock()
	select {
	case <-woken:
		e.line.passRelayOn()
	default:
		woken <- struct{}{} // a full channel tells the relay that its submitter has gone
	}
	return err
}

func (l *line) wake(submitter chan struct{}) {
	l.relay = append(l.relay, submitter)
	if !l.relaying {
		l.passRelayOn()
	}
}

func (l *line) passRelayOn() {
	for l.relaying = true; len(l.relay) > 0; {
		next := l.relay[0]
		l.relay[0], l.relay = nil, l.relay[1:]
		select {
		case next <- struct{}{}:
			return
		default: // its submitter has gone
		}
	}
	l.relaying = false
}
