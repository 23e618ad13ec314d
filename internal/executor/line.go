package executor

import (
	"context"
	"time"
)

// line is what is known about the tasks that wait for room, besides their order.
type line struct {
	deferred int // tasks whose submitters have gone on

	// Submitters are woken in a relay, each by the one before. Were the workers to wake
	// one for each task they end, they would be slowed to the submitters' pace, the queue
	// would stay full and every submission would sleep.
	relay    []chan struct{} // submitters who have yet to be woken
	relaying bool            // one who has been woken is going to wake the next
}

func (t *Task) hasSubmitterInLine() bool {
	return t.state == lined && t.submitter != nil && !t.deferred
}

// standInLine is for a task that a full executor neither takes nor refuses. It releases the lock.
func (e *Executor) standInLine(ctx context.Context, t *Task, mode Mode) error {
	waits := mode.hasCaller() && !t.isAcquisition() // Acquire does its own waiting
	if waits && e.parentOf(t) != nil {
		e.deferSubtask(ctx, t, mode)
		return nil
	}
	if e.joinLine(t); !waits {
		e.enqueue(t, lined)
		e.unlock()
		return nil
	}

	woken := make(chan struct{}, 1)
	t.submitter = woken
	e.enqueue(t, lined)
	e.unlock()
	var timeout <-chan time.Time
	if deadline, _ := t.Deadline(); t.options.Timed {
		timeout = time.After(time.Until(deadline))
	}
	w := BeginWait(ctx, nil)
	err := e.sleepInLine(ctx, t, w, woken, timeout)
	switch t.state {
	case lined:
		t.submitter = nil
		e.withdraw(t)
		e.dispatch()
		err = e.refuse(t, err)
	case fresh: // a shutdown has sent it away, so it is refused or runs on its caller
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

// joinLine prepares t for the line, where every task has details of its own.
func (e *Executor) joinLine(t *Task) {
	if t.details == &noDetails {
		t.details = &details{options: &noOptions}
	}
	e.sampler.stamp(t)
}

// sleepInLine waits for t to leave the line, and returns why it gave up if it
// did. It returns with the lock held.
func (e *Executor) sleepInLine(ctx context.Context, t *Task, w *Waiter, woken chan struct{}, timeout <-chan time.Time) (err error) {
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
		err = w.Err()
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
