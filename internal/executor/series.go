package executor

import (
	"context"
	"runtime"
	"runtime/pprof"
	"sync/atomic"
	"time"
	"unsafe"
)

// A Task is its function's context, which may be kept, so no later function may get
// the same one. But in a burst, making a Task and taking it through the executor costs
// more than all the rest. So a worker runs a series of functions from the inbox on one
// Task, and gives each a ticket as its context.
//
// A ticket is just the submitter's values, until its function needs a real task. It does when
// it passes the ticket to a pool or asks for Done and, once the pool has closed, when it asks
// for Err or returns. The ticket then claims the Task for good, and the series ends. A ticket
// whose function has returned can claim nothing.
type ticket uint8 // its own index in its book

// A book is the tickets of some functions in a row that have the same values.
type book struct {
	values  context.Context
	exec    *Executor
	task    *Task         // only the ticket that has claimed it may read this
	state   atomic.Uint32 // twice the index of the ticket in use, plus 1 once that has claimed the task
	tickets [bookLength]ticket
}

// runSeries calls the function of t, and those that can follow it on t.
func (e *Executor) runSeries(t *Task) {
	for more := true; more; {
		b, labels := &book{values: t.values, exec: e, task: t}, e.labelsFor(t)
		for i := uint32(0); more && i < bookLength && identical(t.values, b.values); i++ {
			b.tickets[i] = ticket(i)
			pprof.SetGoroutineLabels(labels)
			t.plain(&b.tickets[i])
			if e.closed.Load() { // a shutdown may have cancelled t, which whoever keeps the ticket must see
				b.tickets[i].task(true)
			}
			if !b.state.CompareAndSwap(2*i, 2*i+2) {
				return
			}
			more = e.reload(t)
		}
		b.task = nil // or a kept ticket would keep the values of later functions
	}
}

// identical is ==, without the panic for a context whose type cannot be compared.
func identical(a, b context.Context) bool {
	return *(*[2]unsafe.Pointer)(unsafe.Pointer(&a)) == *(*[2]unsafe.Pointer)(unsafe.Pointer(&b))
}

// reload counts t as completed and gives it the next function, if that is due to start and has no Task.
func (e *Executor) reload(t *Task) bool {
	if !e.mu.TryLock() {
		runtime.Gosched() // another worker is emptying the inbox, so this core is better spent on filling it
		e.mu.Lock()
	}
	defer e.unlock()
	if e.tasks[ready].Len()+e.tasks[queued].Len() > 0 || e.active > e.places || e.fetched.mixed {
		return false
	}
	if next := e.peekInbox(false); next == nil || next.task != nil {
		return false
	}
	next := e.popInbox()
	t.values, t.plain = next.values, next.plain
	e.counts.Completed++
	e.counts.Submitted++
	return true
}

// book finds the book that t lies in, so that a ticket needs no pointer.
func (t *ticket) book() *book {
	return (*book)(unsafe.Add(unsafe.Pointer(t), -int(*t)-int(unsafe.Offsetof(book{}.tickets))))
}

// task returns the Task that t has claimed, or nil. With claim set it first tries to claim it.
func (t *ticket) task(claim bool) *Task {
	b, inUse := t.book(), 2*uint32(*t)
	if claim {
		b.state.CompareAndSwap(inUse, inUse+1)
	}
	if b.state.Load() == inUse+1 {
		return b.task
	}
	return nil
}

func (t *ticket) Deadline() (time.Time, bool) { return time.Time{}, false }
func (t *ticket) String() string              { return t.book().exec.describeTask() }

func (t *ticket) Done() <-chan struct{} {
	if task := t.task(true); task != nil {
		return task.Done()
	}
	return nil
}

func (t *ticket) Err() error {
	if task := t.task(t.book().exec.closed.Load()); task != nil {
		return task.Err()
	}
	return nil
}

func (t *ticket) Value(key any) any {
	if task := t.task(key == taskKey{}); task != nil {
		return task.Value(key)
	}
	if key == (taskKey{}) {
		return endedTask
	}
	return t.book().values.Value(key)
}

// endedTask stands for the Task of a ticket that ended without one. What is submitted
// with such a ticket thus has a parent and gets no ticket itself, so they form no chain.
var endedTask = func() *Task {
	t := &Task{details: &noDetails, state: over}
	t.finished.Store(true)
	return t
}()
