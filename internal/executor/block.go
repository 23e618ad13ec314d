package executor

import "time"

// Block is a wait for something that the executor cannot see, so t's place goes to
// any task. Resuming never waits, since t may by then hold a lock that such a
// task needs: the extra place goes when the next task ends.
//
// Worker.Block calls it in an Async job, which holds a place here as well as in the
// scheduler. Without it, P blocked jobs would keep out the one that they wait for.
func (t *Task) Block() (resume func()) {
	w := (&Waiter{task: t, blocks: true}).begin()
	return func() { w.end(nil, atOnce) }
}

// freeEarly frees the place and the key of t, which has ended, while the handler or
// the observer goes on. They may be waiting for the pool.
func (t *Task) freeEarly() {
	t.Block() // until t is vacated
	e := t.exec
	e.lock()
	defer e.unlock()
	e.queue.freeKey(t)
	e.dispatch()
}

// paceSpares runs a timer while more tasks are blocked than have freed their
// places, and others wait to start. Each time it finds that no task has ended, it
// frees a few more. So any number of tasks can be blocked at once, but only when
// that is the one way forward.
func (e *Executor) paceSpares() {
	l := &e.lending
	if l.blocked.Len() == 0 {
		l.spares = freeSpares
	}
	needed := l.blocked.Len() > l.spares && e.waitingForPlace() > 0
	if !needed && l.spareTimer != nil {
		l.spareTimer.Stop()
		l.spareTimer = nil
	}
	if !needed || l.spareTimer != nil {
		return
	}
	ended := e.counts.Completed + e.counts.Failed
	var timer *time.Timer
	timer = time.AfterFunc(spareInterval, func() {
		e.lock()
		defer e.unlock()
		if l.spareTimer != timer {
			return
		}
		if l.spareTimer = nil; e.counts.Completed+e.counts.Failed == ended {
			l.spares += spareStep
		}
		e.dispatch()
	})
	l.spareTimer = timer
}
