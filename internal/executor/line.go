package executor

import "context"

// verdict is what a submitter who stands in line is told.
type verdict uint8

const (
	hasRun   verdict = iota // on the submitter's own place; the channel is closed
	accepted                // and the submitter must pass the relay on
	askAgain                // the executor has closed meanwhile
	gone                    // put there by a submitter who has stopped listening
)

// standInLine waits until t is accepted or, if it borrows its submitter's
// place, until it has run. It releases the lock.
func (e *Executor) standInLine(ctx context.Context, t *Task) error {
	if t.details == nil {
		t.details = new(details)
	}
	verdicts := make(chan verdict, 1)
	t.details.verdict = verdicts
	t.state = lined
	e.line.push(t)
	if lender := e.lenderIn(ctx); lender != nil {
		waiter := &Waiter{ctx: ctx}
		defer waiter.Leave()
		e.request(lender, t, waiter)
	}
	var timeout <-chan struct{}
	if s := t.scope.Load(); s != nil {
		timeout = s.ctx.Done()
	}
	e.unlock()

	var err error
	heard := gone
	select {
	case heard = <-verdicts:
	case <-ctx.Done():
		err = ContextError(ctx)
	case <-timeout:
		err = ContextError(t)
	}

	e.mu.Lock()
	switch t.state {
	case lined:
		e.line.remove(t)
		return e.refuse(t, err)
	case fresh: // sent away by Close
		t.details.verdict = nil
		e.closeInbox()
		return e.submitSlowly(ctx, t, ByPolicy)
	}
	if heard == gone && !t.details.lent { // accepted just as the context ended
		select {
		case heard = <-verdicts:
		default:
			verdicts <- gone
		}
	}
	if heard == accepted {
		e.passRelayOn()
	}
	e.unlock()
	return nil
}

// Submitters whose tasks have been accepted are woken in a relay, each by the
// one before. Were the workers to wake one for each task they end, they would
// be slowed to the submitters' pace, the queue would stay full and every
// submission would sleep.

func (e *Executor) tellAccepted(verdicts chan verdict) {
	if e.relaying {
		e.relay = append(e.relay, verdicts)
	} else {
		e.relaying = true
		verdicts <- accepted
	}
}

func (e *Executor) passRelayOn() {
	for len(e.relay) > 0 {
		next := e.relay[0]
		e.relay[0] = nil
		e.relay = e.relay[1:]
		select {
		case next <- accepted:
			return
		default: // its submitter has gone
		}
	}
	e.relaying = false
}
