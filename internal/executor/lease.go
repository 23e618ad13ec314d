package executor

import (
	"context"
	"sync/atomic"
)

// A lease is an acquisition with no options, which has to keep up with a bare
// semaphore. So leases are reused, and a release function knows which use it ends.
//
// In a burst, a lease that is released while nobody waits keeps its place: it is
// parked. It is then taken and released with one compare-and-swap each. Whatever
// needs its place or the counters goes through lock, which recalls it first.
type lease struct {
	acquisition
	word    atomic.Uint64 // the number of its current or next use, times leaseStates, plus its state
	counted uint64        // while it is parked: the first use that the counters lack
	index   int           // while it is parked: its index in Executor.parked
}

// The states of a lease. Only changes between the last two are made without the lock.
const (
	leaseUnused = iota
	leaseHeld   // by a caller that got it under the lock
	leaseParked
	leaseTaken // by a caller that found it parked
	leaseStates
)

// takeParked returns nil if no lease is parked.
func (e *Executor) takeParked() (release func()) {
	for i := range e.parked {
		if l := e.parked[i].Load(); l != nil {
			if word := l.word.Load(); word%leaseStates == leaseParked && l.word.CompareAndSwap(word, word-leaseParked+leaseTaken) {
				return l.releaseOf(word / leaseStates)
			}
		}
	}
	return nil
}

// lease is Acquire for a caller that is no task and gives no options.
func (e *Executor) lease(ctx context.Context) (release func(), err error) {
	e.mu.Lock()
	if e.closeInbox(); !e.hasPlace() {
		e.recallLeases()
	}
	l := e.unusedLease()
	use := l.word.Add(leaseHeld) / leaseStates
	l.values, l.state = ctx, fresh
	if err = e.admit(ctx, &l.Task, Awaited); err == nil {
		err = l.wait(ctx)
	}
	if err != nil {
		return nil, err
	}
	e.begin(&l.Task, &l.result)
	return l.releaseOf(use), nil
}

func (e *Executor) unusedLease() *lease {
	if l := e.unusedLeases.take(); l != nil {
		return l
	}
	l := &lease{acquisition: acquisition{decided: make(chan struct{}, 1)}}
	l.Init(context.Background(), e, &l.acquisition, nil)
	l.unwatched = true
	return l
}

func (l *lease) releaseOf(use uint64) func() { return func() { l.end(use) } }

// end releases the given use of l, unless that has ended already.
func (l *lease) end(use uint64) {
	word := use * leaseStates
	// Every so often it goes through the lock, so that the next use can be sampled.
	if use%burstSample != 0 && l.word.CompareAndSwap(word+leaseTaken, word+leaseStates+leaseParked) {
		return
	}
	e, t := l.exec, &l.Task
	e.mu.Lock()
	defer e.unlock()
	if l.word.Load() == word+leaseTaken {
		e.recall(l)
	}
	if l.word.Load() != word+leaseHeld {
		return // this use was released before
	}
	e.closeInbox()
	if t.weight != 0 {
		l.result.ran = e.sampler.now() - t.since - l.result.queued
	}
	l.values = nil
	if !e.park(l, use+1) {
		e.vacate(t, &l.result)
		e.putAway(l, use+1)
		e.noteIfQuiet()
	}
}

// park ends a use of l, but leaves it its place for the next.
func (e *Executor) park(l *lease, next uint64) bool {
	if !e.sampler.inBurst || e.parkedCount == parkedLeases || e.phase != open || l.state != running ||
		e.waitingForPlace() > 0 || e.active > e.places || !e.orderIsArrival() {
		return false
	}
	e.record(&l.Task, &l.result)
	for l.index = 0; e.parked[l.index].Load() != nil; {
		l.index++
	}
	l.counted, l.weight = next, 0
	l.word.Store(next*leaseStates + leaseParked)
	e.parked[l.index].Store(l)
	e.parkedCount++
	return true
}

func (e *Executor) putAway(l *lease, next uint64) {
	l.word.Store(next*leaseStates + leaseUnused)
	l.placeless = false
	e.unusedLeases.keep(l)
}

func (e *Executor) recallLeases() {
	for i := 0; e.parkedCount > 0; i++ {
		if l := e.parked[i].Load(); l != nil {
			e.recall(l)
		}
	}
}

// recall unparks l and counts the uses that it had meanwhile. Parked becomes unused, and taken becomes held.
func (e *Executor) recall(l *lease) {
	word := l.word.Load()
	for !l.word.CompareAndSwap(word, word-(leaseParked-leaseUnused)) {
		word = l.word.Load()
	}
	e.parked[l.index].Store(nil)
	e.parkedCount--
	use := word / leaseStates
	ended := use - l.counted
	e.counts.Submitted += ended
	e.counts.Completed += ended
	e.sampler.skip(uint32(ended))
	if word%leaseStates == leaseTaken {
		e.counts.Submitted++
	} else {
		e.active--
		e.putAway(l, use)
	}
}
