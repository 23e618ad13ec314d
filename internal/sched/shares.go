package sched

import (
	"github.com/magpie/magpie/internal/sched/chain"
	"github.com/magpie/magpie/internal/sched/shim"
)

// shares evens out a pool's places between jobs. A job that has waited for a
// place becomes an asker. No job may then borrow a place that a poorer asker
// needs, and one that holds two more than an asker has a helper give way.
//
// A job only ever sets flags in another. It never starts or wakes that job's
// goroutines, which may belong to another synctest bubble.
type shares struct {
	asking shim.Int64 // written under mu: askers.Len()

	mu      shim.Mutex // taken after a job's lock
	askers  chain.List[job]
	holders chain.List[job] // jobs that hold two places or more, or did since they last held none
}

// A listEntry is a job's position in one of those lists.
type listEntry struct {
	link   chain.Link[job] // under the lock of the shares
	listed bool            // under the job's lock
}

func (e *listEntry) set(list *chain.List[job], j *job, listed bool) {
	if e.listed = listed; listed {
		list.Push(&e.link, j)
	} else {
		list.Remove(&e.link)
	}
}

// The methods below are called under j's lock.

func (j *job) setAsking(asking bool) {
	if s := &j.pool.shares; j.asAsker.listed != asking {
		s.mu.Lock()
		defer s.mu.Unlock()
		j.asAsker.set(&s.askers, j, asking)
		s.asking.Store(int64(s.askers.Len()))
	}
}

// setHeld records how many of the pool's places j holds.
func (j *job) setHeld(held int) {
	j.held.Store(int64(held))
	if s, listed := &j.pool.shares, j.asHolder.listed; held >= 2 && !listed || held == 0 && listed {
		s.mu.Lock()
		defer s.mu.Unlock()
		j.asHolder.set(&s.holders, j, !listed)
	}
}

// borrow takes up to n places from the pool, and returns how many.
func (j *job) borrow(n int) (got int) {
	s, held := &j.pool.shares, int(j.held.Load())
	if s.asking.Load() == 0 || held == 0 && n == 1 {
		got = j.pool.take(n, j.poolPlaces)
	} else {
		s.mu.Lock()
		for free := j.freePlaces(); got < n && !s.owe(held+got, free-got-1, j); {
			got++
		}
		if got > 0 {
			got = j.pool.take(got, j.poolPlaces)
		}
		s.mu.Unlock()
	}
	if got > 0 {
		j.setHeld(held + got)
	}
	return got
}

// cede returns one place to the pool if a poorer job needs it, and reports whether it did.
func (j *job) cede() bool {
	s := &j.pool.shares
	s.mu.Lock()
	defer s.mu.Unlock()
	if !j.overShare() {
		return false
	}
	j.held.Add(-1)
	j.pool.borrowed.Add(-1)
	return true
}

// claimShare makes j an asker, and tells the jobs that hold too much to give way.
func (j *job) claimShare() {
	j.setAsking(true)
	s := &j.pool.shares
	s.mu.Lock()
	defer s.mu.Unlock()
	for rich := range s.holders.All() {
		if rich.held.Load() >= j.held.Load()+2 && rich.overShare() {
			rich.alert(overShare)
		}
	}
}

// overShare reports whether a poorer asker needs one of j's places. The caller holds
// the lock of the shares, and need not hold j's.
func (j *job) overShare() bool {
	held := int(j.held.Load())
	return held >= 2 && j.pool.shares.owe(held-1, max(0, j.freePlaces()), j)
}

func (j *job) freePlaces() int { return int(max(-1, int64(j.poolPlaces)-j.pool.borrowed.Load())) }

// owe reports whether the askers need more than free places, if each is to hold level
// places or as many as it can use. It leaves out one job.
func (s *shares) owe(level, free int, except *job) bool {
	for asker := range s.askers.All() {
		if free < 0 || level == 0 {
			break
		}
		if asker != except && !asker.rationed.Load() {
			free -= max(0, min(level, asker.width-1)-int(asker.held.Load()))
		}
	}
	return free < 0
}
