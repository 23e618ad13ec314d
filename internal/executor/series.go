package executor

import (
	"context"
	"runtime/pprof"
	"sync/atomic"
	"time"
	"unsafe"
)

// A Task is its function's context, which may be kept, so no later function may get
// the same one. But in a burst, making a Task and taking it through the executor costs
// more than all the rest. So a series of functions from the inbox that have one
// submitter's context run on one Task, and each gets a ticket as its context.
//
// A ticket that is used while its function runs stands for that Task for good, so
// the series ends there. Any other stands for an earlier Task with the same values.
type series struct {
	running, earlier *Task
	state            atomic.Uint32 // twice the index of the running function, plus 1 if it is the last
	tickets          [burstSample]ticket
}

// A ticket holds its own index, by which it finds its series.
type ticket uint8

// canFollow reports whether t can begin a series after earlier, which may be nil.
func (t *Task) canFollow(earlier *Task) bool {
	return earlier != nil && earlier.details == nil && t.details == nil && t.weight == 0 && identical(earlier.values, t.values)
}

// identical is ==, without the panic for a context whose type cannot be compared.
func identical(a, b context.Context) bool {
	return *(*[2]unsafe.Pointer)(unsafe.Pointer(&a)) == *(*[2]unsafe.Pointer)(unsafe.Pointer(&b))
}

// runSeries calls the function of t and those that can follow it, and reports whether one used its ticket.
func (e *Executor) runSeries(t, earlier *Task) (used bool) {
	s, labels := &series{running: t, earlier: earlier}, e.labelsFor(t)
	for i := uint32(0); ; i++ {
		s.tickets[i] = ticket(i)
		t.plain(&s.tickets[i])
		if !s.state.CompareAndSwap(2*i, 2*i+2) {
			return true
		}
		if i+1 == burstSample || !e.reload(t) {
			return false
		}
		pprof.SetGoroutineLabels(labels)
	}
}

// reload counts t as completed and gives it the next function, if that is due to start and has the same values.
func (e *Executor) reload(t *Task) bool {
	e.mu.Lock()
	var next *arrival
	if e.tasks[ready].First() == nil && e.tasks[queued].Len() == 0 && e.active <= e.places && !e.fetched.mixed {
		next = e.peekInbox(false)
	}
	ok := next != nil && next.task == nil && identical(next.values, t.values)
	if ok {
		t.plain = e.popInbox().plain
		e.counts.Completed++
		e.counts.Submitted++
	}
	e.unlock()
	return ok
}

func (t *ticket) task() *Task {
	i := uint32(*t)
	s := (*series)(unsafe.Add(unsafe.Pointer(t), -int(i)-int(unsafe.Offsetof(series{}.tickets))))
	if s.state.Load() == 2*i {
		s.state.CompareAndSwap(2*i, 2*i+1)
	}
	if s.state.Load() == 2*i+1 {
		return s.running
	}
	return s.earlier
}

func (t *ticket) Deadline() (time.Time, bool) { return time.Time{}, false }
func (t *ticket) Done() <-chan struct{}       { return t.task().Done() }
func (t *ticket) Err() error                  { return t.task().Err() }
func (t *ticket) Value(key any) any           { return t.task().Value(key) }
func (t *ticket) String() string              { return t.task().String() }
