package graph

import (
	"context"
	"slices"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

// A Memo finds a cycle when a Get is about to sleep, by searching from the key that
// it wants for the key that is asking. The search follows edges, each of which says
// that one computation cannot finish before another.
//
// Most computations are nested on one worker's stack, and need no edge: such a run
// of them is a chain, in which each waits for all that are deeper. Edges join
// chains, and are added only on the way to sleep. So a Get that does not sleep
// takes no shared lock, and a search is as long as the sleepers are many, however
// deep the recursion.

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
	depth   int32        // in its chain
	parent  *computation // the one whose Get began it, or nil
	chain   *chain
	entry   interface{ name() any }
	failure *failure   // written before the state becomes finished
	woken   *shim.Cond // under waitLock; made by the first sleeper
}

// A chain is the computations that are nested on one worker's stack.
type chain struct {
	worker *sched.Worker
	first  computation
	edges  []*edge            // under waitLock: those that start in this chain
	fork   shim.Pointer[edge] // written under waitLock: from first's parent to first, once added
}

// An edge says that one computation cannot finish before another.
type edge struct {
	from, to *computation
	index    int // in from's chain
}

// newComputation returns a computation inside w's current one.
func newComputation(w *sched.Worker) *computation {
	parent := (*computation)(sched.Tag(w))
	if parent != nil && parent.chain.worker == w {
		return &computation{parent: parent, chain: parent.chain, depth: parent.depth + 1}
	}
	ch := &chain{worker: w}
	ch.first.parent, ch.first.chain = parent, ch
	return &ch.first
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
	c.chain.worker = nil // a failed computation is kept, and must not keep its job
	if fork := c.chain.fork.Load(); fork != nil {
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
	for range patientPolls {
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
	for ch := c.chain; ch.first.parent != nil && ch.fork.Load() == nil; ch = ch.first.parent.chain {
		ch.fork.Store(addEdge(ch.first.parent, &ch.first))
	}
}

func addEdge(from, to *computation) *edge {
	e := &edge{from, to, len(from.chain.edges)}
	from.chain.edges = append(from.chain.edges, e)
	return e
}

func (e *edge) remove() {
	edges := e.from.chain.edges
	last := len(edges) - 1
	edges[e.index], edges[last].index = edges[last], e.index
	e.from.chain.edges = slices.Delete(edges, last, last+1)
}

// pathTo returns the keys by which c waits for goal, from c's to goal's, or nil.
func (c *computation) pathTo(goal *computation) (keys []any) {
	// A step has reached a computation from the step before, by an edge out of `from`.
	type step struct {
		at, from *computation
		before   int
	}
	searchedFrom := map[*chain]int32{} // the least depth so far
	for i, steps := 0, []step{{at: c}}; i < len(steps); i++ {
		at := steps[i].at
		// An edge outlives the computation that it leads to, until its sleeper wakes.
		if depth, seen := searchedFrom[at.chain]; seen && depth <= at.depth || at.isFinished() {
			continue
		}
		searchedFrom[at.chain] = at.depth
		if at.chain == goal.chain && at.depth <= goal.depth {
			for s, last := steps[i], goal; last != nil; s, last = steps[s.before], s.from {
				for ; last != s.at.parent; last = last.parent {
					keys = append(keys, last.entry.name())
				}
			}
			slices.Reverse(keys)
			return keys
		}
		for _, e := range at.chain.edges {
			if e.from.depth >= at.depth {
				steps = append(steps, step{e.to, e.from, i})
			}
		}
	}
	return nil
}
