package simulate

import (
	"slices"
	"sync"
	"time"
	"unsafe"
)

// These types have the sizes of those that they stand in for, so that the structs
// around them keep their cache lines. Their waiters are therefore kept by the machine.

// Mutex stands in for sync.Mutex. It is first come, first served.
type Mutex struct {
	_    [0]sync.Mutex
	held bool
	_    [unsafe.Sizeof(sync.Mutex{}) - 1]byte
}

// TryLock takes l if it is free.
func (l *Mutex) TryLock() bool {
	Write(unsafe.Pointer(l))
	wasFree := !l.held
	l.held = true
	return wasFree
}

// Lock waits until l is free, and takes it.
func (l *Mutex) Lock() {
	if l.TryLock() {
		return
	}
	m := active
	t := m.current
	m.enlist(unsafe.Pointer(l))
	t.wantsLock, t.askedAt = true, t.now
	m.wake(t, t.now+lockPatience)
	t.pause(struct{}{})
	if t.wantsLock {
		m.sleep()
	}
	m.stalls.note(t.now - t.askedAt)
}

// Unlock frees l, or hands it to its first waiter.
func (l *Mutex) Unlock() {
	if !l.held {
		panic("unlock of an unlocked mutex")
	}
	if m := active; m != nil {
		m.sync()
		if next := m.firstWaiter(unsafe.Pointer(l)); next != nil {
			next.wantsLock = false
			m.wake(next, max(m.current.now+handoverCost, next.askedAt))
			m.current.now += writeCost
			m.memory.lineOf(unsafe.Pointer(l), next.core).holders = only(next.core)
			return
		}
		m.write(unsafe.Pointer(l))
	}
	l.held = false
}

func (m *machine) enlist(on unsafe.Pointer) { m.waiters[on] = append(m.waiters[on], m.current) }

// firstWaiter removes and returns the thread that has waited longest, or nil.
func (m *machine) firstWaiter(on unsafe.Pointer) *thread {
	waiters := m.waiters[on]
	if len(waiters) == 0 {
		return nil
	}
	m.waiters[on] = waiters[1:]
	return waiters[0]
}

// wakeFirst wakes the thread that has slept longest, and reports whether there was one.
func wakeFirst(on unsafe.Pointer) bool {
	m := active
	if m == nil {
		return false
	}
	t := m.firstWaiter(on)
	if t != nil {
		m.wake(t, max(t.now, m.current.now)+wakeDelay)
	}
	return t != nil
}

// Cond stands in for sync.Cond.
type Cond struct {
	L *Mutex
	_ [unsafe.Sizeof(sync.Cond{}) - unsafe.Sizeof(uintptr(0))]byte
}

// Wait frees the lock until a later Signal or Broadcast.
func (c *Cond) Wait() {
	Write(unsafe.Pointer(c))
	// No other thread runs between the unlock and the sleep, so no signal is lost.
	c.L.Unlock()
	active.enlist(unsafe.Pointer(c))
	active.sleep()
	c.L.Lock()
}

// Signal wakes one waiter, and is lost if there is none.
func (c *Cond) Signal() { c.signal() }

// Broadcast wakes every waiter.
func (c *Cond) Broadcast() {
	for c.signal() {
	}
}

func (c *Cond) signal() bool {
	p := unsafe.Pointer(c)
	if active == nil || len(active.waiters[p]) == 0 {
		Load(p)
		return false
	}
	Write(p)
	return wakeFirst(p)
}

// WaitGroup stands in for sync.WaitGroup.
type WaitGroup struct {
	count int64
	_     [unsafe.Sizeof(sync.WaitGroup{}) - 8]byte
}

// Add changes the count.
func (g *WaitGroup) Add(delta int) {
	Write(unsafe.Pointer(g))
	if g.count += int64(delta); g.count < 0 {
		panic("negative WaitGroup counter")
	}
	for g.count == 0 && wakeFirst(unsafe.Pointer(g)) {
	}
}

// Done takes one from the count.
func (g *WaitGroup) Done() { g.Add(-1) }

// Go counts f, and calls it on a new goroutine.
func (g *WaitGroup) Go(f func()) {
	g.Add(1)
	Go(func() {
		f()
		g.Done()
	})
}

// Wait returns when the count is zero.
func (g *WaitGroup) Wait() {
	if Write(unsafe.Pointer(g)); g.count > 0 {
		active.enlist(unsafe.Pointer(g))
		active.sleep()
	}
}

// Pool stands in for a sync.Pool that is empty when a run starts, and drops nothing.
type Pool struct {
	_   [unsafe.Sizeof(sync.Pool{}) - unsafe.Sizeof(uintptr(0))]byte
	New func() any
}

// Get returns a value that was put, or else a new one, or nil.
func (p *Pool) Get() any {
	v := p.take()
	if v == nil && p.New != nil {
		return p.New()
	}
	return v
}

// take returns the value that this core last put. Failing that, it takes one from
// another core, which as in sync.Pool keeps one for itself.
func (p *Pool) take() (v any) {
	m := active
	if m == nil {
		return nil
	}
	kept := m.keptIn(p)
	from := m.current.core
	if len(kept[from]) == 0 {
		if from = slices.IndexFunc(kept, func(values []any) bool { return len(values) > 1 }); from < 0 {
			return nil
		}
		m.current.now += fetchCost
	}
	last := len(kept[from]) - 1
	v, kept[from] = kept[from][last], kept[from][:last]
	return v
}

// Put keeps v.
func (p *Pool) Put(v any) {
	if m := active; m != nil {
		kept := m.keptIn(p)
		kept[m.current.core] = append(kept[m.current.core], v)
	}
}

func (m *machine) keptIn(p *Pool) [][]any {
	m.sync()
	m.current.now += writeCost
	if m.kept[p] == nil {
		m.kept[p] = make([][]any, len(m.cores))
	}
	return m.kept[p]
}

// Timer stands in for a time.Timer made by AfterFunc.
type Timer struct {
	f      func()
	when   time.Duration
	thread *thread // that will call f
	of     *machine
}

// AfterFunc calls f on a new goroutine once d has passed.
func AfterFunc(d time.Duration, f func()) *Timer {
	t := &Timer{f: f}
	t.Reset(d)
	return t
}

// Stop keeps t from firing, and reports whether it was still to fire.
func (t *Timer) Stop() bool {
	m := active
	if m == nil {
		return false
	}
	m.current.now += runtimeCost
	m.sync()
	pending := t.of == m && t.thread.scheduled && m.current.now < t.when
	if pending {
		m.agenda.remove(t.thread)
	}
	return pending
}

// Reset has t fire once d has passed, and reports whether it was still to fire.
func (t *Timer) Reset(d time.Duration) bool {
	pending := t.Stop()
	if m := active; m != nil {
		t.of, t.when = m, m.current.now+max(0, d)
		t.thread = &thread{now: t.when + wakeDelay, body: t.f}
		m.agenda.add(t.thread)
	}
	return pending
}
