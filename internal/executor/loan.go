package executor

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/magpie/magpie/internal/sched"
)

// A task that waits for a subtask with no place lends it its own. The subtask
// gets a goroutine to itself, so its Goexit, its pprof labels and its stack are
// not the lender's, and the lender can still give up waiting.
//
// The tasks that share a place form a chain, each lending to the next. The
// place comes free when the last of them ends, in whatever order they do.
type loan struct {
	lender, borrower *Task
	requests         []request // for the place, once the borrower returns it
}

type request struct {
	task   *Task
	waiter *Waiter
}

func (r request) stale() bool {
	return r.waiter.Left() || r.task.state != queued && r.task.state != lined
}

// Waiter is a goroutine that waits, under a task's context, for other tasks.
type Waiter struct {
	ctx  context.Context
	left atomic.Bool
}

// NewWaiter returns nil if ctx does not come from a task, and so has no place to lend.
func NewWaiter(ctx context.Context) *Waiter {
	if nearest(ctx, anyTask{}) == nil {
		return nil
	}
	return &Waiter{ctx: ctx}
}

// Leave withdraws the offers that have not been taken up.
func (w *Waiter) Leave() { w.left.Store(true) }

// Left reports whether Leave has been called.
func (w *Waiter) Left() bool { return w.left.Load() }

// Offer lends t the waiter's place, now or when it is next free, if t has none
// and the waiter's context holds one in the same executor.
func (w *Waiter) Offer(t *Task) {
	e := t.exec
	e.lock()
	defer e.unlock()
	if (request{t, w}).stale() {
		return
	}
	if lender := e.lenderIn(w.ctx); lender != nil {
		e.request(lender, t, w)
	}
}

// lenderIn returns the nearest task behind ctx that runs on one of e's places.
func (e *Executor) lenderIn(ctx context.Context) *Task {
	t := nearest(ctx, e)
	for t != nil && t.state != running {
		t = nearest(t.parent, e)
	}
	return t
}

func (e *Executor) request(lender, t *Task, w *Waiter) {
	l := e.loans[lender]
	if l == nil {
		l = new(loan)
		e.loans[lender] = l
	}
	l.requests = AppendLive(l.requests, request{t, w}, request.stale)
	e.lend(lender, l)
}

// lend grants the oldest request that still stands, unless the place is out on loan.
func (e *Executor) lend(lender *Task, l *loan) {
	for l.borrower == nil && len(l.requests) > 0 {
		r := l.requests[0]
		l.requests[0] = request{}
		l.requests = l.requests[1:]
		if r.stale() {
			continue
		}
		t := r.task
		if t.state == queued {
			e.queue.remove(t)
		} else {
			e.line.remove(t)
			e.count(t)
			t.details.lent = t.details.verdict != nil
		}
		l.borrower = t
		e.loans[t] = &loan{lender: lender}
		e.inPlace++
		e.makeReady(t)
		e.refill()
	}
}

// leaveChain takes a finished task out of the chain on its place, and reports
// whether the place is still in use.
func (e *Executor) leaveChain(t *Task) bool {
	l := e.loans[t]
	if l == nil {
		return false
	}
	delete(e.loans, t)
	if l.lender == nil && l.borrower == nil {
		return false
	}
	e.inPlace--
	if l.borrower != nil {
		e.loans[l.borrower].lender = l.lender
	}
	if l.lender != nil {
		up := e.loans[l.lender]
		up.borrower = l.borrower
		up.requests = append(up.requests, l.requests...)
		e.lend(l.lender, up)
	}
	return true
}

// Block adds a place for as long as t is blocked, if it holds one and spares
// are left. Resuming never waits, since t may by then hold a lock that the
// stand-in needs: the extra place goes when the next task ends.
func (t *Task) Block() (resume func()) {
	e := t.exec
	e.lock()
	defer e.unlock()
	if t.state != running || len(e.blocked) == sched.MaxSpares && e.blocked[t] == 0 {
		return func() {}
	}
	e.blocked[t]++
	e.spares = len(e.blocked)
	e.refill()
	return func() {
		e.lock()
		defer e.unlock()
		if e.blocked[t]--; e.blocked[t] == 0 {
			delete(e.blocked, t)
		}
		e.spares = len(e.blocked)
	}
}

// AppendLive appends x to s. Rather than grow s it first drops the elements
// that are dead, so s stays in proportion to the live ones at a constant
// amortised cost.
func AppendLive[T any](s []T, x T, dead func(T) bool) []T {
	if len(s) == cap(s) && len(s) > 0 {
		s = slices.DeleteFunc(s, dead)
		s = slices.Grow(s, len(s))
	}
	return append(s, x)
}
