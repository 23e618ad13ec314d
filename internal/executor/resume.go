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
	switch {
	case s.place == nil:
	case s.waits > 1:
		s.waits-- // the task still counts as waiting
	case how == afterBorrower && s.borrower != nil:
		return s.resumeIn(&e.lending.heldBack)
	case e.usable(s.place), how == atOnce && s.place.working == 0:
		e.backToWork(s, s.place)
	case how == atOnce:
		e.backToWork(s, new(place))
	default:
		return s.resumeIn(&e.lending.resuming)
	}
	return nil
}

// resumeIn puts s at the end of one of the two lists of tasks that wait to get back to work.
func (s *sharer) resumeIn(list *chain.List[sharer]) <-chan struct{} {
	if s.resumed == nil {
		s.resumed = make(chan struct{})
	} else {
		s.resumingIn.Remove(&s.inResuming)
	}
	s.resumingIn = list
	list.Push(&s.inResuming, s)
	return s.resumed
}

func (s *sharer) stopResuming() {
	if s.resumed != nil {
		s.resumingIn.Remove(&s.inResuming)
		close(s.resumed)
		s.resumed, s.resumingIn = nil, nil
	}
}

// backToWork ends a wait of s, which goes on at p.
func (e *Executor) backToWork(s *sharer, p *place) {
	l := &e.lending
	s.stopResuming()
	if lender := s.lender; p != s.place {
		e.move(s, p)
		if lender != nil {
			l.offer(lender)
			l.loanEnded(lender)
		}
	} else if s.borrower != nil {
		s.borrower.lender, s.borrower = nil, nil
	}
	e.change(s, func() { s.waits-- })
	if s.waits == 0 {
		s.requests, s.waiters = nil, nil
		l.lenders.Remove(&s.inLenders)
	} else {
		l.offer(s)
	}
}

// resumeAll puts as many tasks back to work as there are places for.
func (e *Executor) resumeAll() {
	l := &e.lending
	for s := l.resuming.First(); s != nil; s = l.resuming.First() {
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
