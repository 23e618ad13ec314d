package sched

import "github.com/magpie/magpie/internal/sched/shim"

const goAfterScope = "forkjoin: Group.Go called after its Scope returned"

// Group holds the tasks of a scope. They outlive the task that spawned them, so
// they wait in the group's own lanes and not among a worker's frames.
type Group struct {
	stopped shim.Bool
	closed  shim.Bool // Scope is returning
	err     FirstError
	offer   offer
	lanes   roster[lane]
}

// Spawned is a task of a group.
type Spawned interface{ Run(*Worker) error }

// Scope runs body and then every task spawned in its group, and returns the
// first error. A panic in body passes through as it is.
func Scope(w *Worker, body func(*Group) error) error {
	w.mustBeOwn()
	g := new(Group)
	if m := w.meter; m != nil {
		defer m.scope(g)()
	}
	defer g.closed.Store(true)
	g.offer.dry.Store(true)
	g.lanes.first.take(w)
	g.offer.host(w, g, func() {
		g.offer.home.lane = &g.lanes.first.item
		g.fail(body(g))
		g.work(w, &g.offer.home, &g.lanes.first, false)
	})

	// A stray goroutine may race the end of the scope: it or this check sees that.
	if g.closed.Store(true); !g.offer.dry.Load() {
		panic(goAfterScope)
	}
	g.fail(ErrNow(w))
	return g.err.Get()
}

// Go adds a task to the group, unless the group has stopped. w may belong to
// another job. It never gives way here, because callers often hold a lock.
func (g *Group) Go(w *Worker, task Spawned) {
	w.mustBeOwn()
	g.mustBeOpen()
	if g.stopped.Load() {
		return
	}
	j := g.offer.job
	if m := w.meter; m != nil && w.job == j {
		task = m.spawn(g, task)
	}
	if own := g.laneOf(w); own != nil {
		own.push(task)
	} else {
		borrowed := g.lanes.claim(w, j.width, true)
		borrowed.item.push(task)
		borrowed.release()
	}
	w.forks++
	g.offer.replenish(w)
	g.mustBeOpen()
}

// laneOf returns the lane that w holds as a member, or nil.
func (g *Group) laneOf(w *Worker) *lane {
	for l := w.offers.Load(); l != nil; l = l.outer {
		if l.offer == &g.offer {
			return l.lane
		}
	}
	return nil
}

func (g *Group) mustBeOpen() {
	if g.closed.Load() {
		panic(goAfterScope)
	}
}

// Stop drops the tasks that have not started.
func (g *Group) Stop() { g.stopped.Store(true) }

// Stopped reports whether the group has been stopped, has failed or is cancelled.
func (g *Group) Stopped() bool {
	if !g.stopped.Load() && !g.closed.Load() {
		g.fail(g.offer.call.check())
	}
	return g.stopped.Load()
}

func (g *Group) fail(err error) {
	if err != nil {
		g.err.Set(err)
		g.Stop()
	}
}

// work runs g's tasks until none waits or w has given way, and then releases its lane.
func (g *Group) work(w *Worker, at *listing, own *entry[lane], canEnd bool) {
	at.lane = &own.item
	defer func() {
		at.lane = nil
		own.release()
	}()
	for {
		if task := g.take(w, &own.item); task != nil {
			g.fail(task.Run(w))
			if w.leaves++; w.attend(canEnd) {
				return
			}
		} else if g.offer.runDry(w) {
			return
		}
	}
}

// take returns the newest task of w's lane, or else another lane's oldest, or nil.
func (g *Group) take(w *Worker, own *lane) (task Spawned) {
	if g.Stopped() {
		return nil
	}
	if task = own.pop(); task != nil {
		return task
	}
	g.lanes.find(func(e *entry[lane]) bool {
		victim := &e.item
		if victim == own || victim.len() == 0 {
			return g.offer.dry.Load()
		}
		task = own.steal(victim)
		// A member that looked while the stolen tasks were in no lane has missed them.
		if own.len() > 0 || victim.len() > 0 {
			g.offer.replenish(w)
		}
		if task != nil {
			w.noteSteal(&e.row)
		}
		return task != nil
	})
	return task
}

func (g *Group) serve(w *Worker, at *listing, canEnd bool) {
	g.work(w, at, g.lanes.claim(w, w.Width(), true), canEnd)
}

func (g *Group) waiting() bool {
	return !g.stopped.Load() && g.lanes.find(func(e *entry[lane]) bool { return e.item.len() > 0 }) != nil
}

// someMember names nobody, because a lane's holder may only be adding a task.
func (*Group) someMember() *shim.Pointer[Worker] { return nil }
