package executor

// While tasks arrive very fast, the lock would pass between submitters and
// workers for each one. So a submitter that holds it may set aside room for the
// next few, and those are accepted with one compare-and-swap onto a stack, the
// inbox. They are moved into the lists later, all at once.
//
// The room is certain, because whatever can lessen it goes through lock, which
// closes the inbox first. So does whatever needs to see every task. And no task
// waits in the inbox beside a free place unless a goroutine is on its way,
// because unlock closes the inbox then too.

// lock takes the lock with every accepted task in the lists.
func (e *Executor) lock() {
	e.mu.Lock()
	e.closeInbox()
}

// openInbox sets aside room for as many tasks as come before the next timed
// one. The stack's base is the task just accepted: as no task is ever its top
// twice, a stale compare-and-swap fails.
func (e *Executor) openInbox(base *Task) {
	limit := e.sampler.skip
	if limit == 0 || e.config.Follow != nil {
		return
	}
	places := min(max(e.places-(e.active-e.spares), 0), limit)
	queue := min(max(e.capacity-e.queue.len, 0), limit)
	base.credit = uint8(min(places+queue, limit))
	e.inboxBase = base
	e.inbox.Store(base)
}

// slipIn accepts t without the lock, if there is room in the inbox.
func (e *Executor) slipIn(t *Task) bool {
	for {
		top := e.inbox.Load()
		if top == nil || top.credit == 0 {
			t.next = nil
			return false
		}
		t.next, t.credit = top, top.credit-1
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
		e.accept(t)
		t = next
	}
}
