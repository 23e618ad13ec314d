package simulate

import (
	"iter"
	"slices"
	"time"
)

// A thread is a goroutine of the program.
type thread struct {
	now  time.Duration
	body func() // nil once it has started

	core    int // the one it has, or last had
	hasCore bool
	since   time.Duration // when it got the core

	wantsLock bool
	askedAt   time.Duration // when it began to wait for the lock

	order     uint64 // breaks ties on the agenda: first come, first served
	index     int    // in the agenda
	scheduled bool   // it is on the agenda

	resume func() (struct{}, bool)
	pause  func(struct{}) bool
}

// Go starts f on a new goroutine.
func Go(f func()) {
	m := active
	m.sync()
	m.current.now += goCost
	m.agenda.add(&thread{now: m.current.now + wakeDelay, body: f})
}

// Gosched gives the caller's core to a goroutine that waits for one.
func Gosched() {
	if m := active; m != nil {
		m.current.now += runtimeCost
		m.sync()
		m.giveWay()
	}
}

// resume runs t, whose time has come, until it pauses; or queues it for a core.
func (m *machine) resume(t *thread) {
	if !t.hasCore && !m.takeCore(t) {
		m.queued = append(m.queued, t)
		return
	}
	if body := t.body; body != nil {
		t.body = nil
		m.alive++
		t.resume, _ = iter.Pull(func(pause func(struct{}) bool) {
			t.pause = pause
			body()
			m.sync()
			m.freeCore()
			m.alive--
		})
	}
	m.current = t
	t.resume()
}

// sync returns once no other thread is behind the current one.
func (m *machine) sync() {
	t := m.current
	if m.agenda.next() <= t.now {
		m.agenda.add(t)
		t.pause(struct{}{})
	}
	if t.now-t.since > timeSlice {
		m.giveWay()
	}
}

func (m *machine) giveWay() {
	if t := m.current; len(m.queued) > 0 {
		m.freeCore()
		m.queued = append(m.queued, t)
		t.pause(struct{}{})
	}
}

// sleep returns once another thread has called wake.
func (m *machine) sleep() {
	m.freeCore()
	m.current.pause(struct{}{})
}

// wake has t go on at the given time.
func (m *machine) wake(t *thread, at time.Duration) {
	if t.scheduled {
		m.agenda.remove(t)
	}
	t.now = at
	m.agenda.add(t)
}

// takeCore gives t the core that it last had, or else the one last freed.
func (m *machine) takeCore(t *thread) bool {
	if len(m.idle) == 0 {
		return false
	}
	i := len(m.idle) - 1
	if t.body == nil && !m.cores[t.core].taken {
		i = slices.Index(m.idle, t.core)
	}
	t.core, t.hasCore, t.since = m.idle[i], true, t.now
	m.idle = slices.Delete(m.idle, i, i+1)
	m.cores[t.core].taken = true
	return true
}

// freeCore passes the current thread's core to the thread that has waited longest for one.
func (m *machine) freeCore() {
	t := m.current
	t.hasCore = false
	m.cores[t.core].taken = false
	m.idle = append(m.idle, t.core)
	if len(m.queued) > 0 {
		next := m.queued[0]
		m.queued = m.queued[1:]
		next.now = max(next.now, t.now)
		m.takeCore(next)
		m.agenda.add(next)
	}
}
