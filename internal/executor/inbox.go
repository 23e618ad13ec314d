package executor

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// In a burst the executor's lock would pass between submitters and workers for each
// task. So a submitter that holds it sets aside the room that is left, and the next
// tasks are accepted into the inbox, which has a lock of its own. Workers fetch all
// that has arrived there at once, and start it when no other task waits.
//
// The room is certain, because whatever can lessen it goes through [Executor.lock],
// which moves the inbox's tasks to the queue and closes it. So does whatever needs to
// see every task. And no task waits in the inbox beside a free place unless a worker is
// on its way, because [Executor.unlock] then wakes one, or closes the inbox if it is empty.
//
// A mixed inbox takes tasks with options too. Its newest task may be the one to start
// next, so it is moved to the queue whenever a place comes free.
type inbox struct {
	open atomic.Bool // written under both locks
	news atomic.Bool // written under mu: it is mixed, and arrivals is not empty

	mu       sync.Mutex // taken after the executor's
	room     int
	mixed    bool
	patient  bool   // a submitter that finds no room does well to wait a moment for some
	number   uint32 // of the latest task
	arrivals []arrival
}

// fetched is the workers' half of the inbox, which the executor's lock guards.
type fetched struct {
	open, mixed bool // copies, in memory that the submitters do not write
	arrivals    []arrival
	next        int // the arrivals before this index have left the inbox
}

// An arrival is a task in the inbox. One from Go with no options needs no Task yet.
type arrival struct {
	task   *Task
	values context.Context
	plain  func(context.Context)
}

func (a *arrival) toTask(e *Executor) *Task {
	if a.task == nil {
		a.task = &Task{values: a.values, exec: e, plain: a.plain, details: &noDetails}
	}
	return a.task
}

// fitsInbox reports whether t has no ancestor to consult and no end to watch for.
func (t *Task) fitsInbox() bool {
	if t.details == &noDetails {
		return false // goWithoutOptions has tried already
	}
	return !t.options.Timed && t.options.Flow == nil && t.parent.Load() == nil && (!t.follows || t.values.Done() == nil)
}

func (t *Task) hasOptions() bool {
	return t != nil && t.options != &noOptions
}

// slipIn accepts a task without the executor's lock, if the inbox has room or soon gets some.
func (e *Executor) slipIn(ctx context.Context, a arrival, mode Mode) bool {
	in := &e.inbox
	var giveUp time.Duration
	for yields := 0; in.open.Load(); yields++ {
		in.mu.Lock()
		fits, patient := in.mixed || !a.task.hasOptions(), in.patient
		if fits && in.room > 0 {
			in.room--
			if in.number++; in.number%burstSample == 0 {
				e.sampler.sample(a.toTask(e), burstSample)
			}
			if in.arrivals = append(in.arrivals, a); in.mixed && len(in.arrivals) == 1 {
				in.news.Store(true)
			}
			in.mu.Unlock()
			return true
		}
		in.mu.Unlock()
		if !fits || !patient || mode != ByPolicy {
			break
		}
		if now := e.sampler.now(); yields == 0 {
			giveUp = now + inboxPatience
		} else if yields == inboxYields || now > giveUp || ctx.Err() != nil {
			break
		}
		runtime.Gosched() // the workers may need this very core in order to make room
	}
	return false
}

// openInbox follows the acceptance of t, and guesses from it what kind of task will come next.
func (e *Executor) openInbox(t *Task) {
	if t.isAcquisition() || !e.sampler.inBurst || e.phase != open || e.config.Follow != nil || !e.flowsDecide() {
		return
	}
	in := &e.inbox
	in.mu.Lock()
	defer in.mu.Unlock()
	in.mixed, in.number = t.hasOptions() || !e.orderIsArrival(), e.sampler.number
	in.patient = e.config.Policy == Wait && max(e.places, e.capacity) >= patientPool
	e.fetched.open, e.fetched.mixed = true, in.mixed
	e.setRoomAside()
	in.open.Store(true)
}

// orderIsArrival reports whether nothing but the order of arrival decides what starts next.
func (e *Executor) orderIsArrival() bool {
	return e.flowsDecide() && e.queue.byAge.Len()+e.queue.keys.len == 0
}

// flowsDecide reports whether no rate limit, batch or waiting task has a say in what starts next.
func (e *Executor) flowsDecide() bool {
	return e.config.RateLimit == nil && e.batches+e.lending.sharers == 0
}

// setRoomAside works out how many more tasks the inbox may accept. It needs both locks.
func (e *Executor) setRoomAside() {
	room := min(max(e.capacity-e.tasks[queued].Len(), 0), inboxSize)
	if !e.fetched.mixed { // a task whose key is busy cannot use a free place
		room += min(max(e.freePlaces(), 0), inboxSize)
	}
	e.inbox.room = max(room-len(e.fetched.arrivals[e.fetched.next:])-len(e.inbox.arrivals), 0)
}

// peekInbox returns the oldest task in the inbox. If there is none it returns nil, and may close the inbox.
func (e *Executor) peekInbox(closeIfEmpty bool) *arrival {
	f, in := &e.fetched, &e.inbox
	if f.open && f.next == len(f.arrivals) {
		in.mu.Lock()
		f.arrivals, in.arrivals, f.next = in.arrivals, f.arrivals[:0], 0
		if f.mixed {
			in.news.Store(false)
		} else { // a mixed inbox is fetched after each task, and room given back so often would keep its lock busy
			e.setRoomAside()
		}
		if closeIfEmpty && len(f.arrivals) == 0 {
			in.room, f.open, f.mixed = 0, false, false
			in.open.Store(false)
		}
		in.mu.Unlock()
	}
	if f.next == len(f.arrivals) {
		return nil
	}
	return &f.arrivals[f.next]
}

// popInbox takes out the task that peekInbox has returned.
func (e *Executor) popInbox() (a arrival) {
	f := &e.fetched
	if f.next%roomRefresh == roomRefresh-1 { // the submitters get the room that the workers have made
		e.inbox.mu.Lock()
		e.setRoomAside()
		e.inbox.mu.Unlock()
	}
	a, f.arrivals[f.next] = f.arrivals[f.next], a
	f.next++
	e.sampler.count(a.task)
	return a
}

// flushInbox moves the tasks that have arrived to where the executor's lock would have put them.
func (e *Executor) flushInbox(closeIfEmpty bool) {
	for more := e.peekInbox(closeIfEmpty) != nil; more; more = e.fetched.next < len(e.fetched.arrivals) {
		a := e.popInbox()
		t := a.toTask(e)
		t.number = e.sampler.number
		e.accept(t, e.queue.keyIsFree(t))
	}
}

func (e *Executor) closeInbox() {
	for e.fetched.open {
		e.flushInbox(true)
	}
}
