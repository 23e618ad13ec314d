package executor

import (
	"cmp"

	"github.com/magpie/magpie/internal/sched/chain"
)

// place is a place that several tasks may share, because one has waited there. Any other
// is only a count. At most one of its tasks is at work, and it comes free when the last
// of them has gone.
type place struct {
	members, working int
	frees            int // its members' calls of FreePlace that have not been taken back
	inIdle, inFreed  chain.Link[place]
}

// sharer is the state of a task at such a place.
type sharer struct {
	place   *place    // nil once the task has ended
	waits   int       // several goroutines may wait under one task's context
	frees   int       // how many of those waits are calls of FreePlace
	waiters []*Waiter // its waits, among some that are over

	// Of lending (lend.go).
	lender, borrower *sharer
	requests         requests // for the tasks without a place that it waits for
	inLenders        chain.Link[sharer]

	// Set while its waits are over but it has nowhere to work (resume.go).
	resumed    chan struct{}
	resumingIn *chain.List[sharer]
	inResuming chain.Link[sharer]

	// Of holding back (subtask.go).
	lastDeferred *Task // the latest subtask that it left in line
	allowance    int   // it is not held back while no more subtasks than this are in line
	depth        int   // how many loans to deferred subtasks led to this task
}

// sharerOf returns the sharer of a running task, which it makes if need be.
func (e *Executor) sharerOf(t *Task) *sharer {
	if t.sharer == nil {
		e.active-- // addSharer counts its place again
		e.addSharer(t, new(place))
	}
	return t.sharer
}

func (e *Executor) addSharer(t *Task, p *place) *sharer {
	t.sharer = &sharer{place: p, allowance: freeDeferrals}
	e.lending.sharers++
	e.count(t.sharer, 1)
	if t.holdsKey() {
		t.flow.holders = AppendLive(t.flow.holders, t, (*Task).gaveUpKey)
	}
	return t.sharer
}

// removeSharer follows the end of t, and returns its lender. The caller lets that
// lend again only after delivering t's result, which may end the lender's wait.
func (e *Executor) removeSharer(t *Task) (lender *sharer) {
	s := t.sharer
	lender = s.lender
	e.move(s, nil)
	t.sharer = nil
	e.lending.sharers--
	e.lending.lenders.Remove(&s.inLenders)
	s.stopResuming()
	e.passLoanOn(lender, s)
	e.lending.loanEnded(lender)
	s.requests, s.waiters, s.lastDeferred = nil, nil, nil
	return lender
}

// move takes s to p, or with nil to no place. Its borrower becomes its lender's.
func (e *Executor) move(s *sharer, p *place) {
	e.change(s, func() { s.place = p })
	if s.lender != nil {
		s.lender.borrower = s.borrower
	}
	if s.borrower != nil {
		s.borrower.lender = s.lender
	}
	s.lender, s.borrower = nil, nil
}

// change calls edit, which may alter s's place, waits and frees, and keeps the counts right.
func (e *Executor) change(s *sharer, edit func()) {
	e.count(s, -1)
	edit()
	e.count(s, 1)
}

// count adds s to the counts of its place and of e, or with a sign of -1 takes it out.
func (e *Executor) count(s *sharer, sign int) {
	l, p := &e.lending, s.place
	if p == nil {
		return
	}
	if alone := p.members == 0 || p.members+sign == 0; alone {
		e.active += sign
	} else {
		e.inPlace += sign
	}
	p.members += sign
	p.frees += sign * s.frees
	if s.waits == 0 {
		p.working += sign
	}
	l.idle.Remove(&p.inIdle)
	l.freed.Remove(&p.inFreed)
	switch {
	case p.members == 0 || p.working > 0:
	case p.frees > 0:
		l.freed.Push(&p.inFreed, p)
	default:
		l.idle.Push(&p.inIdle, p)
	}
}

// idlePlace returns a usable place, or nil.
func (e *Executor) idlePlace() *place {
	if p := cmp.Or(e.lending.idle.First(), e.lending.freed.First()); e.usable(p) {
		return p
	}
	return nil
}

// usable reports whether a task may go to work at p. Nobody may be at work there, and fewer
// than the limit may be at work in all, since FreePlace may have given p to another task.
func (e *Executor) usable(p *place) bool {
	return p != nil && p.working == 0 && e.active-e.lending.idle.Len()-e.lending.freed.Len() < e.places
}
