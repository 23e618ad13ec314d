package graph

import (
	"context"
	"slices"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/chain"
	"github.com/magpie/magpie/internal/sched/shim"
)

// A Memo finds a cycle when a Get is about to sleep. It searches all that waits for the
// key that is asking, to see whether the key that it wants is among them. Two kinds of
// computation wait for another: its parent, and those that are asleep on it.
//
// Most computations are nested on one worker's stack, where each waits for all that are
// deeper. So the search goes from stack to stack, and its length does not depend on how
// deep the recursion is. A Get that does not sleep takes no shared lock.

// waitLock guards all that concerns sleepers. There is one for all Memos, because a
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
	worker   *sched.Worker
	first    computation
	sleepers chain.List[sleeper] // under waitLock: those that want a computation of this stack
}

// A sleeper is a Get by which one computation waits for another.
type sleeper struct {
	asker, wanted *computation
	link          chain.Link[sleeper]
}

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
	if c.depth == 0 {
		c.stack.worker = nil // a failed computation is kept, and must not keep its job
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
		if cycle := c.pathTo(asker); cycle != nil {
			return &CycleError{cycle}
		}
		s := &sleeper{asker: asker, wanted: c}
		c.stack.sleepers.Push(&s.link, s)
		defer c.stack.sleepers.Remove(&s.link)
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

// encloses reports whether c is inner, or waits for it on the same stack. inner must be
// running. A finished computation may have had the depth that another has now.
func (c *computation) encloses(inner *computation) bool {
	return c.stack == inner.stack && c.depth <= inner.depth && !c.isFinished()
}

// A step of the search says that a computation waits for another, which encloses that of
// the step before. The first step is the asker's, and waits for nothing yet.
type step struct {
	waiter, awaited *computation
	before          *step
}

// pathTo returns the keys by which c waits for asker, from c's to asker's, or nil.
func (c *computation) pathTo(asker *computation) []any {
	searched := map[*stack]int32{} // how many of each stack's outermost computations
	for steps := []*step{{waiter: asker}}; len(steps) > 0; steps = steps[1:] {
		at := steps[0].waiter
		if c.encloses(at) {
			return steps[0].keysFrom(c)
		}
		if at.depth < searched[at.stack] {
			continue
		}
		searched[at.stack] = at.depth + 1
		if first := &at.stack.first; first.parent != nil {
			steps = append(steps, &step{first.parent, first, steps[0]})
		}
		for s := range at.stack.sleepers.All() {
			if s.wanted.encloses(at) {
				steps = append(steps, &step{s.asker, s.wanted, steps[0]})
			}
		}
	}
	return nil
}

// keysFrom returns the keys from outer's, which encloses s.waiter, back to the first step's.
func (s *step) keysFrom(outer *computation) (keys []any) {
	for ; s != nil; s, outer = s.before, s.awaited {
		start := len(keys)
		for c := s.waiter; c != outer.parent; c = c.parent {
			keys = append(keys, c.entry.name())
		}
		slices.Reverse(keys[start:])
	}
	return keys
}
