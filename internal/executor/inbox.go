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

// lock takes the lock with every accepted task in the queue, and every free place counted.
func (e *Executor) lock() {
	e.mu.Lock()
	e.closeInbox()
	e.recallLeases()
}

// fitsInbox reports whether t, which has details, needs nothing done as it is queued.
func (t *Task) fitsInbox() bool {
	d := t.details
	return d.options == &noOptions && d.parent.Load() == nil && (!t.follows || t.values.Done() == nil)
}

// openInbox makes the task just accepted the base of the stack. As no task is
// ever its top twice, a stale compare-and-swap fails. The inbox is only for an
// executor in which the order of arrival decides everything.
func (e *Executor) openInbox(base *Task) {
	if _, reused := base.work().(*acquisition); reused || !e.sampler.inBurst || e.phase != open || e.config.Follow != nil || !e.orderIsArrival() {
		return
	}
	const most = 1 << 20 // far from where task numbers wrap
	room := min(max(e.freePlaces(), 0), most) + min(max(e.capacity-e.queued, 0), most)
	e.inboxBase = base
	e.inboxEnd.Store(base.number + uint32(room))
	e.inbox.Store(base)
}

// slipIn accepts t without the lock, if there is room in the inbox.
func (e *Executor) slipIn(t *Task) bool {
	for {
		top := e.inbox.Load()
		if top == nil || top.number == e.inboxEnd.Load() {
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
	var oldest *Task
	for t := e.inbox.Swap(nil); t != e.inboxBase; {
		t.next, oldest, t = oldest, t, t.next
	}
	e.inboxBase = nil
	for t := oldest; t != nil; {
		next := t.next
		t.next = nil
		e.sampler.noteBurst(t)
		if e.counts.Submitted++; e.hasPlace() {
			e.active++
			e.makeReady(t)
		} else {
			t.state = queued
			e.queued++
			e.queue.laneOf(t).tasks.push(t)
		}
		t = next
	}
}
