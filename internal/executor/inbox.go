package executor

// In a burst the lock would pass between submitters and workers for each task.
// So a submitter that holds it may set aside the room that is left, and the next
// tasks are accepted with one compare-and-swap onto a stack, the inbox. They are
// moved into the queue later, all at once.
//
// The room is certain, because whatever can lessen it goes through lock, which
// closes the inbox first. So does whatever needs to see every task. And no task
// waits in the inbox beside a free place unless a worker is on its way, because
// unlock closes the inbox then too.
//
// An inbox is plain or mixed. Tasks in a plain one can only start after all that
// are queued, so they may be left there. A mixed one also takes tasks with options.
// One of those may be next, so it is collected whenever a place comes free.

// lock takes the lock with every accepted task in the queue, and every free place counted.
func (e *Executor) lock() {
	e.mu.Lock()
	e.closeInbox()
	e.recallLeases()
}

// fitsInbox reports whether t, which has details, has no ancestor to consult and no end to watch for.
func (t *Task) fitsInbox() bool {
	d := t.details
	return !d.options.Timed && d.options.Flow == nil && d.parent.Load() == nil && (!t.follows || t.values.Done() == nil)
}

func (t *Task) hasOptions() bool { return t.details != nil && t.details.options != &noOptions }

// openInbox makes the task just accepted the base of the stack. As no task is
// ever its top twice, a stale compare-and-swap fails.
func (e *Executor) openInbox(base *Task) {
	if _, reused := base.work().(*acquisition); reused || !e.sampler.inBurst || e.phase != open || e.config.Follow != nil || !e.flowsDecide() {
		return
	}
	const most = 1 << 20 // far from where task numbers wrap
	mixed := base.hasOptions() || !e.orderIsArrival()
	room := min(max(e.capacity-e.queued, 0), most)
	if !mixed { // a task whose key is busy cannot use a free place
		room += min(max(e.freePlaces(), 0), most)
	}
	e.inboxBase, e.inboxIsMixed = base, mixed
	e.inboxLimit.Store(inboxLimit(base.number+uint32(room), mixed))
	e.inbox.Store(base)
}

// inboxLimit packs the number of the last task that an inbox has room for with whether it is mixed.
func inboxLimit(last uint32, mixed bool) uint64 {
	if mixed {
		return uint64(last) | mixedInbox
	}
	return uint64(last)
}

const mixedInbox = 1 << 32

// slipIn accepts t without the lock, if there is room in the inbox.
func (e *Executor) slipIn(t *Task) bool {
	for {
		top, limit := e.inbox.Load(), e.inboxLimit.Load()
		if top == nil || top.number == uint32(limit) || limit < mixedInbox && t.hasOptions() {
			t.next, t.weight = nil, 0
			return false
		}
		t.next = top
		e.sampler.stampInBurst(t, top.number+1)
		if e.inbox.CompareAndSwap(top, t) {
			return true
		}
	}
}

func (e *Executor) closeInbox() {
	if e.inboxBase != nil {
		e.emptyInbox()
	}
}

func (e *Executor) emptyInbox() {
	e.collectUpTo(e.inbox.Swap(nil))
	e.inboxBase, e.inboxIsMixed = nil, false
}

// collectUpTo moves the tasks above the base into the queue, and makes top the base.
func (e *Executor) collectUpTo(top *Task) {
	if top == e.inboxBase {
		return
	}
	var oldest *Task
	for t := top; t != e.inboxBase; {
		t.next, oldest, t = oldest, t, t.next
	}
	e.inboxBase = top
	for t := oldest; t != nil; {
		next := t.next
		t.next = nil
		e.sampler.noteBurst(t)
		if e.inboxIsMixed {
			e.accept(t, e.queue.keyIsFree(t))
		} else if e.counts.Submitted++; e.hasPlace() {
			e.active++
			e.makeReady(t)
		} else {
			t.state = queued
			e.queued++
			e.queue.flowOf(t).tasks.push(t)
		}
		t = next
	}
}
