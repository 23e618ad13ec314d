package executor

import "github.com/magpie/magpie/internal/sched/chain"

// A resumption says how a task that has waited gets back to work, if its place is in use.
type resumption uint8

const (
	atOnce        resumption = iota // it takes a place beyond the limit, since it may be the only one that can stop its borrower
	whenFree                        // it takes the first place at which nobody is at work
	afterBorrower                   // it was held back: it waits for its borrower to end, or for its turn at a free place
)

// resume ends one of s's waits. If s cannot go back to work yet, it returns a
// channel that is closed when it has.
func (e *Executor) resume(s *sharer, how resumption) <-chan struct{} {
	if s.place == nil {
		return nil
	}
	if how == afterBorrower && s.borrower == nil {
		how = whenFree
	}
	switch l := &e.lending; {
	case s.waits > 1:
		s.waits-- // the task still counts as waiting
	case how == whenFree && e.usable(s.place), how == atOnce && s.place.working == 0:
		e.backToWork(s, s.place)
	case how == atOnce:
		e.backToWork(s, new(place))
	default:
		s.resumed, s.how = make(chan struct{}), how
		l.resuming(how).Push(&s.inResuming, s)
		return s.resumed
	}
	return nil
}

func (l *lending) resuming(how resumption) *chain.List[sharer] {
	if how == afterBorrower {
		return &l.submitters
	}
	return &l.waiters
}

func (l *lending) stopResuming(s *sharer) {
	if s.resumed != nil {
		l.resuming(s.how).Remove(&s.inResuming)
		close(s.resumed)
		s.resumed = nil
	}
}

// backToWork ends a wait of s, which goes on at p.
func (e *Executor) backToWork(s *sharer, p *place) {
	l := &e.lending
	l.stopResuming(s)
	if lender := s.lender; p != s.place {
		e.move(s, p)
		if lender != nil {
			l.offer(lender)
			e.loanEnded(lender)
		}
	} else if s.borrower != nil {
		s.borrower.lender, s.borrower = nil, nil
	}
	l.change(s, func() { s.waits-- })
	if s.waits == 0 {
		s.requests, s.waiters = nil, nil
		l.lenders.Remove(&s.inLenders)
	} else {
		l.offer(s)
	}
}

// resumeWaiters puts tasks whose waits are over back to work, before any task starts.
func (e *Executor) resumeWaiters() {
	l := &e.lending
	for s := l.waiters.First(); s != nil; s = l.waiters.First() {
		switch {
		case e.usable(s.place):
			e.backToWork(s, s.place)
		case e.hasPlace():
			e.backToWork(s, new(place))
		case e.idlePlace() != nil:
			e.backToWork(s, e.idlePlace())
		default:
			return
		}
	}
}

// resumeSubmitter gives a free place to a task that lent its own to a subtask, if
// it is the submitters' turn or nothing else wants the place.
func (e *Executor) resumeSubmitter(unwanted bool) bool {
	l := &e.lending
	s := l.submitters.First()
	if s == nil {
		return false
	}
	if l.queuesTurn = unwanted || !l.queuesTurn; l.queuesTurn {
		e.backToWork(s, new(place))
	}
	return l.queuesTurn
}

// loanEnded lets s, which may be nil, take the next place if it was held back for a borrower that has gone.
func (e *Executor) loanEnded(s *sharer) {
	if l := &e.lending; s != nil && s.borrower == nil && s.resumed != nil && s.how == afterBorrower {
		l.submitters.Remove(&s.inResuming)
		s.how = whenFree
		l.waiters.Push(&s.inResuming, s)
	}
}
