package sched

import (
	"github.com/magpie/magpie/deque"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sched/trace"
)

const goAfterScope = "forkjoin: Group.Go called after its Scope returned"

// Group holds the tasks of a scope. They outlive the task that spawned them, so
// they wait in the group's own lanes, and helpers learn of them by a ticket.
//
// Every Go happens under some member: the scope's owner, or a worker that runs
// one of the group's tasks. A member leaves only after it has seen every lane
// empty, so the last one to leave finishes the scope, with no count of tasks.
type Group struct {
	job  *job
	call *call

	lanes    shim.Pointer[lane] // a list that only grows; the owner's lane is last
	ticketed shim.Bool          // a ticket is out, or its taker is yet to look at the lanes
	stopped  shim.Bool
	members  shim.Int64 // never rises from 0
	finished latch

	err     firstError
	failure shim.Pointer[failure]
}

// Spawned is a task of a group.
type Spawned interface{ Run(*Worker) error }

// A lane holds the tasks that one worker has spawned in one group.
type lane struct {
	tasks deque.Owner[Spawned]
	owner *Worker // with next, fixed before the lane is shared
	next  *lane
}

// Scope runs body and then every task spawned in its group, and returns the
// first error. A panic in body passes through as it is.
func Scope(w *Worker, body func(*Group) error) error {
	w.mustBeInCall()
	homes := shelfOf[lane](w)
	home := homes.take()
	if home.owner == nil {
		home.owner = w
	}
	g := &Group{job: w.job, call: w.call}
	g.lanes.Store(home)
	g.members.Store(1)
	if m := w.meter; m != nil {
		defer m.scope(g)()
	}

	inBody := true
	defer func() {
		if !g.finished.isOpen() {
			g.Stop()
			if inBody {
				g.leave(w)
			}
			w.sleep(&g.finished)
		}
		for _, more := home.tasks.Pop(); more; {
			_, more = home.tasks.Pop()
		}
		homes.putBack()
		w.dropSpentTickets()
	}()
	g.fail(body(g))
	inBody = false
	g.serve(w)
	if !g.finished.isOpen() {
		w.await(&g.finished, func() bool { return g.visit(w) })
	}

	g.failure.Load().raise()
	if g.hasWaiting() {
		panic(goAfterScope)
	}
	g.fail(ErrNow(w))
	return g.err.get()
}

// Go adds a task to the group, unless the group has stopped.
func (g *Group) Go(w *Worker, task Spawned) {
	w.mustBeInCall()
	g.mustBeOpen()
	if g.stopped.Load() {
		return
	}
	if m := w.meter; m != nil && w.job == g.job {
		task = m.spawn(g, task)
	}
	g.laneFor(w).tasks.Push(task)
	w.forks++
	// A stray goroutine may have raced the end of the scope: it or Scope sees that.
	g.mustBeOpen()
	g.advertise(w)
}

func (g *Group) mustBeOpen() {
	if g.members.Load() == 0 {
		panic(goAfterScope)
	}
}

// Stop drops the tasks that have not started.
func (g *Group) Stop() { g.stopped.Store(true) }

// Stopped reports whether the group has been stopped, has failed or is cancelled.
func (g *Group) Stopped() bool {
	if g.stopped.Load() {
		return true
	}
	if g.members.Load() > 0 {
		g.fail(g.call.check())
	}
	return g.stopped.Load()
}

// RunOldest runs the oldest task that w spawned and nobody has started, and
// reports whether there was one. It is for the scope's body.
func (g *Group) RunOldest(w *Worker) bool {
	for tasks := g.laneFor(w).tasks.Thief(); tasks.Len() > 0; {
		if task, outcome := tasks.Steal(); outcome == deque.Stolen {
			g.run(w, task)
			return true
		}
	}
	return false
}

func (g *Group) fail(err error) {
	if err != nil {
		g.err.set(err)
		g.Stop()
	}
}

func (g *Group) laneFor(w *Worker) *lane {
	if w.laneOf == g {
		return w.lane
	}
	l := g.findLane(w)
	for l == nil {
		l = &lane{owner: w, next: g.lanes.Load()}
		if !g.lanes.CompareAndSwap(l.next, l) {
			l = nil
		}
	}
	w.laneOf, w.lane = g, l
	return l
}

func (g *Group) findLane(w *Worker) *lane {
	if w.laneOf == g {
		return w.lane
	}
	l := g.lanes.Load()
	for l != nil && l.owner != w {
		l = l.next
	}
	return l
}

func (g *Group) hasWaiting() bool {
	for l := g.lanes.Load(); l != nil; l = l.next {
		if l.tasks.Len() > 0 {
			return !g.stopped.Load()
		}
	}
	return false
}

// advertise makes sure that a ticket for g is out and that a helper will see it.
func (g *Group) advertise(w *Worker) {
	j := g.job
	if !g.ticketed.Load() && g.ticketed.CompareAndSwap(false, true) {
		if w.job == j {
			w.tickets.Push(g)
		} else {
			j.mu.Lock()
			j.orphans.Push(g)
			j.mu.Unlock()
		}
	}
	j.signal(w)
}

// redeem is what a helper does with g's ticket.
func (g *Group) redeem(w *Worker) {
	g.ticketed.Store(false)
	g.visit(w)
}

// dropSpentTickets keeps the tickets of finished scopes from piling up.
func (w *Worker) dropSpentTickets() {
	for {
		g, ok := w.tickets.Pop()
		if !ok {
			return
		}
		if !g.finished.isOpen() {
			w.tickets.Push(g)
			w.job.signal(w)
			return
		}
	}
}

// visit serves g as a new member, if it has tasks waiting.
func (g *Group) visit(w *Worker) bool {
	for g.hasWaiting() {
		members := g.members.Load()
		if members == 0 {
			break
		}
		if g.members.CompareAndSwap(members, members+1) {
			w.renewCredit()
			defer w.record(trace.Stealing)
			g.serve(w)
			return true
		}
	}
	return false
}

// serve runs g's tasks until none waits, and ends w's membership.
func (g *Group) serve(w *Worker) {
	outer, returned := w.switchCall(g.call), false
	defer func() {
		if !returned {
			g.failure.CompareAndSwap(nil, newFailure(recover()))
			g.Stop()
		}
		w.switchCall(outer)
		g.leave(w)
	}()
	for !g.Stopped() {
		task := g.take(w)
		if task == nil {
			break
		}
		g.run(w, task)
	}
	returned = true
}

// run first offers the other tasks again, if their ticket has been taken or
// another job has freed a slot.
func (g *Group) run(w *Worker, task Spawned) {
	if (!g.ticketed.Load() || g.job.wantsHelper(w)) && g.hasWaiting() {
		g.advertise(w)
	}
	g.fail(task.Run(w))
}

func (g *Group) leave(w *Worker) {
	w.lane, w.laneOf = nil, nil
	if w != g.job.root {
		w.flushCounters()
	}
	if g.members.Add(-1) == 0 {
		w.open(&g.finished)
	}
}

// take returns w's newest task, or else another's oldest, or nil if every lane
// was empty.
func (g *Group) take(w *Worker) Spawned {
	if own := g.findLane(w); own != nil {
		if task, ok := own.tasks.Pop(); ok {
			return task
		}
	}
	for l := g.lanes.Load(); l != nil; {
		switch task, outcome := l.tasks.Thief().Steal(); outcome {
		case deque.Stolen:
			w.noteSteal(l.owner)
			return task
		case deque.Empty:
			l = l.next
		case deque.Retry:
			w.failedSteals++
		}
	}
	return nil
}
