package executor

import (
	"cmp"

	"github.com/magpie/magpie/internal/sched/chain"
)

// A task that waits for another with no place lends it its own. The borrower gets
// a worker to itself, so its Goexit, its pprof labels and its stack are not the
// lender's, and the lender can still give up waiting.
//
// So several tasks may share a place. At most one of them is at work, and the
// place comes free when the last of them has gone. A task lends to one other at a
// time, and only to one that it waits for, that is ahead of that one in its key,
// or that would otherwise close a cycle of pools (cycle.go). That keeps the number
// of started tasks near the limit.
type lending struct {
	sharers int                     // how many tasks have one
	idle    chain.List[place]       // places at which nobody is at work, except those in blocked
	blocked chain.List[place]       // those that have a task in Block
	lenders chain.List[sharer]      // those who may have a request to grant
	foreign map[*Executor]*requests // those of other executors' tasks

	waiters    chain.List[sharer] // tasks whose waits are over, and that resume whenFree
	submitters chain.List[sharer] // tasks that are held back, and resume afterBorrower
	queuesTurn bool               // submitters and the queue take free places in turn
}

// place is a place that tasks may share. Any other is only a count.
type place struct {
	members, working, blocks int // its tasks, those at work, and their calls of Block
	inIdle, inBlocked        chain.Link[place]
}

func (p *place) blocked() bool { return p.members > 0 && p.working == 0 && p.blocks > 0 }

// sharer is the state of a task at such a place.
type sharer struct {
	place            *place // nil once the task has ended
	waits, blocks    int    // several goroutines may wait under one task's context
	lender, borrower *sharer
	requests         requests  // for tasks that have no place
	waiters          []*Waiter // its waits, among some that are over
	lastDeferred     *Task     // the latest subtask that it left in line
	allowance        int       // it is not held back while no more subtasks than this are in line
	depth            int       // how many loans to deferred subtasks led to this task

	resumed               chan struct{} // not nil while it waits to get back to work
	how                   resumption
	inLenders, inResuming chain.Link[sharer]
}

// A request asks for a place for a task, on behalf of a wait.
type request struct {
	task   *Task
	waiter *Waiter
}

func (r request) stale() bool { return !r.task.state.waitsForPlace() || r.waiter.Left() }

type requests []request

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

func (l *lending) sharerOf(t *Task) *sharer {
	if t.sharer == nil {
		l.add(t, new(place))
	}
	return t.sharer
}

func (l *lending) add(t *Task, p *place) *sharer {
	s := &sharer{allowance: freeDeferrals}
	t.sharer = s
	l.sharers++
	l.change(s, func() { s.place = p })
	if t.keyed() && !t.gaveUpKey() {
		t.flow.holders = AppendLive(t.flow.holders, t, (*Task).gaveUpKey)
	}
	return s
}

// change calls edit, which may alter s's place, waits and blocks, and keeps the counts right.
func (l *lending) change(s *sharer, edit func()) {
	l.count(s, -1)
	edit()
	l.count(s, 1)
}

// count adds s to the counts of its place, or with a sign of -1 takes it out.
func (l *lending) count(s *sharer, sign int) {
	p := s.place
	if p == nil {
		return
	}
	p.members += sign
	p.blocks += sign * s.blocks
	if s.waits == 0 {
		p.working += sign
	}
	l.idle.Remove(&p.inIdle)
	l.blocked.Remove(&p.inBlocked)
	if p.blocked() {
		l.blocked.Push(&p.inBlocked, p)
	} else if p.members > 0 && p.working == 0 {
		l.idle.Push(&p.inIdle, p)
	}
}

// idlePlace returns a usable place, or nil.
func (e *Executor) idlePlace() *place {
	if p := cmp.Or(e.lending.idle.First(), e.lending.blocked.First()); e.usable(p) {
		return p
	}
	return nil
}

// usable reports whether a task may go to work at p. Nobody may be at work there, and
// the pool must be within its limit, which it is not if Block has given p away.
func (e *Executor) usable(p *place) bool {
	return p != nil && p.working == 0 && e.active-e.lending.idle.Len()-e.lending.blocked.Len() < e.places
}

func (l *lending) addRequest(e *Executor, r request) {
	switch from, s := r.waiter.task.exec, r.waiter.sharer; {
	case r.stale():
	case from != e:
		l.addForeign(from, r)
	case s.place != nil:
		s.requests = AppendLive(s.requests, r, request.stale)
		l.offer(s)
	}
}

// offer lists s among the lenders, if it has a request and no borrower.
func (l *lending) offer(s *sharer) {
	if s.place != nil && s.borrower == nil && len(s.requests) > 0 {
		l.lenders.Push(&s.inLenders, s)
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
			e.lendTo(t, s.place, s)
		default: // t may come to wait for s, which must then be free to lend again
			e.lendTo(t, s.place, nil)
		}
	}
	for len(l.foreign) > 0 && e.gated == nil && e.idlePlace() != nil {
		t := e.nextOnCycle()
		if t == nil {
			break
		}
		e.lendTo(t, e.idlePlace(), nil)
	}
}

// lendTo starts t at p. lender is nil unless it waits for t.
func (e *Executor) lendTo(t *Task, p *place, lender *sharer) *sharer {
	s := e.lending.add(t, p)
	if lender != nil {
		s.lender, lender.borrower = lender, s
		e.lending.lenders.Remove(&lender.inLenders)
		if s.depth = lender.depth; t.deferred && t.submitter != nil {
			s.depth++
		}
	}
	e.inPlace++
	e.start(t)
	return s
}

// move takes s from its place to p, which may be new, or nil if s has ended.
func (e *Executor) move(s *sharer, p *place) {
	if s.place.members == 1 {
		e.active--
	} else {
		e.inPlace--
	}
	if p != nil && p.members == 0 {
		e.active++
	} else if p != nil {
		e.inPlace++
	}
	e.lending.change(s, func() { s.place = p })
	if s.lender != nil {
		s.lender.borrower = s.borrower
	}
	if s.borrower != nil {
		s.borrower.lender = s.lender
	}
	s.lender, s.borrower = nil, nil
}

// leavePlace follows the end of t, and returns its lender. The caller lets that
// lend again only after delivering t's result, which may end the lender's wait.
func (e *Executor) leavePlace(t *Task) (lender *sharer) {
	l := &e.lending
	s := t.sharer
	lender = s.lender
	e.move(s, nil)
	t.sharer = nil
	l.sharers--
	l.lenders.Remove(&s.inLenders)
	l.stopResuming(s)
	next := s.lastDeferred
	s.requests, s.waiters, s.lastDeferred = nil, nil, nil

	// If the lender is held back, the loan passes to the last subtask that t left in line.
	// Otherwise every task of a tree would leave one there, and the line would grow with the tree.
	if lender != nil && lender.how == afterBorrower && lender.resumed != nil && lender.borrower == nil &&
		s.depth < maxLoanDepth && next != nil && next.state == lined && !next.keyed() && e.gated == nil && e.usable(lender.place) {
		e.lendTo(next, lender.place, lender).depth = s.depth + 1
	}
	e.loanEnded(lender)
	return lender
}

// offerAgain lets the lender of a task that has ended lend to another.
func (e *Executor) offerAgain(lender *sharer) {
	if lender != nil {
		e.lock()
		defer e.unlock()
		e.lending.offer(lender)
		e.dispatch()
	}
}
