package graph

import (
	"context"
	"slices"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/chain"
	"github.com/magpie/magpie/internal/sched/shim"
)

// A Memo finds a cycle when a Get is about to sleep, by searching from the key that it
// wants for the key that is asking. A search the other way needs no edges for forks, but
// visits all of the asker's ancestors: 30,000 forks deep, that takes half as long again.
//
// Most computations are nested on one worker's stack, where each waits for all that are
// deeper. Any other wait is an edge: that of a sleeping Get, or that of a computation for
// a task which another worker took. Edges are added only on the way to sleep, so a Get
// that does not sleep takes no shared lock.

// waitLock guards every edge and sleeper. There is one for all Memos, because a
// cycle may pass through several.
var waitLock shim.Mutex

// A computation's states.
const (
	running = iota
	watched // running, and somebody may be asleep on it
	finished
)

// A computation is one call of a Memo's function. Its worker, and every task that it
// forks, finds it with [sched.Tag].
type computation struct {
	state   shim.Uint32
	depth   int32        // in its stack
	parent  *computation // the one whose Get began it, or nil
	stack   *stack
	entry   interface{ name() any }
	failure *failure   // written before the state becomes finished
	woken   *shim.Cond // under waitLock; made by the first sleeper
}

// A stack is the computations that are nested on one worker.
type stack struct {
	worker *sched.Worker
	first  computation
	edges  chain.List[edge]   // under waitLock: those that start in this stack
	fork   shim.Pointer[edge] // written under waitLock: from first's parent to first, once added
}

// An edge says that one computation cannot finish before another.
type edge struct {
	from, to *computation
	link     chain.Link[edge]
}

func addEdge(from, to *computation) *edge {
	e := &edge{from: from, to: to}
	from.stack.edges.Push(&e.link, e)
	return e
}

func (e *edge) remove() { e.from.stack.edges.Remove(&e.link) }

// newComputation returns a computation inside w's current one.
func newComputation(w *sched.Worker) *computation {
	parent := (*computation)(sched.Tag(w))
	if parent != nil && parent.stack.worker == w {
		return &computation{parent: parent, stack: parent.stack, depth: parent.depth + 1}
	}
	s := &stack{worker: w}
	s.first.parent, s.first.stack = parent, s
	return &s.first
}

func (c *computation) begin(w *sched.Worker) { sched.SetTag(w, unsafe.Pointer(c)) }

// finish ends c, and wakes those who wait for it.
func (c *computation) finish(w *sched.Worker) {
	sched.SetTag(w, unsafe.Pointer(c.parent))
	if c.state.Swap(finished) == watched {
		c.wake()
	}
	if c.depth > 0 {
		return
	}
	c.stack.worker = nil // a failed computation is kept, and must not keep its job
	if fork := c.stack.fork.Load(); fork != nil {
		waitLock.Lock()
		defer waitLock.Unlock()
		fork.remove()
	}
}

func (c *computation) wake() {
	waitLock.Lock()
	defer waitLock.Unlock()
	c.woken.Broadcast()
}

func (c *computation) isFinished() bool { return c.state.Load() == finished }

// await returns nil once c has finished, or else why w cannot wait for it.
func (c *computation) await(w *sched.Worker) (err error) {
	for range mostPolls {
		if c.isFinished() {
			return nil
		}
	}
	ctx := w.Context()
	w.Block(func() { err = c.sleep(ctx, (*computation)(sched.Tag(w))) })
	if err == nil && !c.isFinished() {
		return sched.ErrNow(w)
	}
	return err
}

// sleep returns when c has finished or ctx has ended, or at once with a cycle.
// asker is the computation that needs c, if there is one.
func (c *computation) sleep(ctx context.Context, asker *computation) error {
	waitLock.Lock()
	defer waitLock.Unlock()
	if asker != nil {
		asker.addForks()
		if cycle := c.pathTo(asker); cycle != nil {
			return &CycleError{cycle}
		}
		defer addEdge(asker, c).remove()
	}
	if c.woken == nil {
		c.woken = &shim.Cond{L: &waitLock}
	}
	c.state.CompareAndSwap(running, watched)
	defer context.AfterFunc(ctx, c.wake)()
	for !c.isFinished() && ctx.Err() == nil {
		c.woken.Wait()
	}
	return nil
}

// addForks adds the edges by which c's ancestors on other workers wait for it.
func (c *computation) addForks() {
	for s := c.stack; s.first.parent != nil && s.fork.Load() == nil; s = s.first.parent.stack {
		s.fork.Store(addEdge(s.first.parent, &s.first))
	}
}

// A step of the search has come to a computation by an edge.
type step struct {
	from, to *computation // from is nil in the first step
	before   *step
}

// pathTo returns the keys by which c waits for goal, from c's to goal's, or nil.
func (c *computation) pathTo(goal *computation) []any {
	searchedFrom := map[*stack]int32{} // the least depth so far
	for steps := []*step{{to: c}}; len(steps) > 0; steps = steps[1:] {
		at := steps[0].to
		// An edge outlives the computation that it leads to, until its sleeper wakes.
		if depth, seen := searchedFrom[at.stack]; seen && depth <= at.depth || at.isFinished() {
			continue
		}
		searchedFrom[at.stack] = at.depth
		if at.stack == goal.stack && at.depth <= goal.depth {
			return steps[0].keysTo(goal)
		}
		for e := range at.stack.edges.All() {
			if e.from.depth >= at.depth {
				steps = append(steps, &step{e.from, e.to, steps[0]})
			}
		}
	}
	return nil
}

// keysTo returns the keys along the steps up to s, and on down its stack to last.
func (s *step) keysTo(last *computation) (keys []any) {
	for ; s != nil; s, last = s.before, s.from {
		for ; last != s.to.parent; last = last.parent {
			keys = append(keys, last.entry.name())
		}
	}
	slices.Reverse(keys)
	return keys
}
