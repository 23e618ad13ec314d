package executor

import "github.com/magpie/magpie/internal/sched/chain"

// A task that waits for another with no place lends it its own. The borrower gets
// a worker to itself, so its Goexit, its pprof labels and its stack are not the
// lender's, and the lender can still give up waiting.
//
// A task lends to one other at a time, and only to one that it waits for, that is
// ahead of that one in its key, or that would otherwise close a cycle of pools
// (cycle.go). That keeps the number of started tasks near the limit.
type lending struct {
	sharers int                     // how many tasks have a sharer
	idle    chain.List[place]       // places at which nobody is at work, except those in freed
	freed   chain.List[place]       // those that count as free, because of FreePlace
	lenders chain.List[sharer]      // those who may have a request to grant
	foreign map[*Executor]*requests // the requests of other executors' tasks

	resuming   chain.List[sharer] // tasks that resume whenFree
	heldBack   chain.List[sharer] // tasks that resume afterBorrower
	queuesTurn bool               // the next free place goes to the queue, not to a task that is held back
}

// A request asks for a place for a task, on behalf of a wait.
type request struct {
	task   *Task
	waiter *Waiter
}

func (r request) stale() bool { return !r.task.state.waitsForPlace() || r.waiter.Left() }

type requests []request

func (rs *requests) add(r request) { *rs = AppendLive(*rs, r, request.stale) }

// next returns the task to start for the oldest request that a place would serve,
// or nil. That is the first of its key, since a key's tasks start in order, so it
// may not be the one that was asked for.
func (rs *requests) next(q *queue) (t *Task, askedFor bool) {
	for len(*rs) > 0 && (*rs)[0].stale() {
		(*rs)[0], *rs = request{}, (*rs)[1:]
	}
	for _, r := range *rs {
		switch f := r.task.flow; {
		case r.stale():
		case !r.task.keyed():
			return r.task, true
		case !q.atLimit(f):
			return f.tasks.First(), f.tasks.First() == r.task
		}
	}
	return nil, false
}

// offer lists s among the lenders, if it has a request and no borrower.
func (l *lending) offer(s *sharer) {
	if s.place != nil && s.borrower == nil && len(s.requests) > 0 {
		l.lenders.Push(&s.inLenders, s)
	}
}

// offerAgain lets the lender of a task that has ended lend to another. lender may be nil.
func (e *Executor) offerAgain(lender *sharer) {
	if lender != nil {
		e.lock()
		defer e.unlock()
		e.lending.offer(lender)
		e.dispatch()
	}
}

// lend grants every request that can be granted.
func (e *Executor) lend() {
	l := &e.lending
	for s := range l.lenders.All() {
		if e.gated != nil {
			return
		}
		switch t, askedFor := s.requests.next(&e.queue); {
		case len(s.requests) == 0:
			l.lenders.Remove(&s.inLenders)
		case t == nil || !e.usable(s.place):
		case askedFor:
			e.lendTo(t, s)
		default: // t may come to wait for s, which must then be free to lend again
			e.startAt(t, s.place)
		}
	}
	for len(l.foreign) > 0 && e.gated == nil && e.idlePlace() != nil {
		t := e.nextOnCycle()
		if t == nil {
			break
		}
		e.startAt(t, e.idlePlace())
	}
}

// lendTo starts t as the borrower of lender.
func (e *Executor) lendTo(t *Task, lender *sharer) *sharer {
	depth := lender.depth
	if t.deferred && t.submitter != nil { // its parent is held back for it
		depth++
	}
	s := e.startAt(t, lender.place)
	s.lender, s.depth, lender.borrower = lender, depth, s
	e.lending.lenders.Remove(&lender.inLenders)
	return s
}

// startAt starts t at a place that it shares.
func (e *Executor) startAt(t *Task, p *place) *sharer {
	s := e.addSharer(t, p)
	e.start(t)
	return s
}
