package stress

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/magpie/magpie/runtime/blocking"
)

// A node is one use of a construct. It has a row of items: every stride-th is a
// kid, and the rest are constants that make loops long enough to be cut up.
type node struct {
	*construct
	id      int
	kids    []*node
	stride  int
	variant int  // picks among a construct's ways of doing the same thing
	grain   int  // for loops
	inJob   bool // use In where there is a Worker
	pool    tier // where a pool's construct sends its kids, and On does
}

func (n *node) items() int { return len(n.kids) * n.stride }

// A tier is one of a scenario's pools. Two bounded pools whose tasks wait for each
// other can deadlock as two locks can, so tasks wait only for their own tier or a later one.
type tier int

const (
	outerCompute tier = iota
	blockingPool
	innerCompute
)

// A trait is something that the generator, the model or the checks must know of a construct.
type trait uint

const (
	needsWorker trait = 1 << iota
	givesWorker       // its kids get one
	keepsWorker       // its kids get one if it had one
	oneKid
	twoKids
	long        // may have many items
	runsAll     // skips no kid, short of a panic or Goexit
	ranksErrors // returns a real error rather than context.Canceled
	wrapsPanics // raises only a *PanicError
	pooled      // runs its kids as tasks of a pool, and turns their panics into errors
	blockingOnly
	detached // may end before its kids do
	lenient  // may succeed though a kid fails, so its value does not depend on them
	recovers
	faulty // a leaf that fails
	racy   // makes it a matter of timing whether the program succeeds
)

type construct struct {
	name   string
	traits trait
	// do returns the results of the node's items, in order, or none if it is lenient.
	do func(s step) ([]result, error)
}

func (c *construct) is(t trait) bool { return c.traits&t != 0 }

// A scenario is a program and the pools that it runs on.
type scenario struct {
	root                   *node
	nodes                  int
	procs, workers         int
	asyncQueue             int
	blockingWorkers, queue int
	policy                 blocking.Policy
	traceLimit             int // 0 for no trace
}

// mostNodes keeps all the tasks that can be in Block at once below a pool's 256 spares.
const mostNodes = 48

func scenarios() *rapid.Generator[*scenario] {
	return rapid.Custom(func(t *rapid.T) *scenario {
		s := &scenario{
			procs:           pick(t, 2, 1, 4, 8),
			workers:         pick(t, 2, 1, 3, 4, 8, 16, 64),
			asyncQueue:      pick(t, 0, 1, 64),
			blockingWorkers: pick(t, 1, 2, 5),
			queue:           pick(t, 0, 1, 64),
			policy:          pick(t, blocking.Wait, blocking.Wait, blocking.Wait, blocking.Wait, blocking.CallerRuns, blocking.Reject, blocking.DropNewest, blocking.DropOldest),
			traceLimit:      pick(t, 0, 0, 20, 100_000),
		}
		g := generator{t: t, scenario: s, leaves: harmless, branches: forks}
		// Most faults would end a program before it got going, so each has only some kinds.
		for _, kind := range [][]*construct{errorLeaves, crashLeaves, poolLeaves} {
			if pick(t, false, true) {
				g.leaves = slices.Concat(g.leaves, kind)
			}
		}
		if pick(t, false, true, true) {
			g.branches = slices.Concat(forks, poolBranches)
		}
		s.root = g.use(cancellable, mostNodes, false, outerCompute)
		return s
	})
}

// pick chooses evenly, where rapid's own generators favour the first few.
func pick[T any](t *rapid.T, among ...T) T {
	i := 0
	for span := 1; span < 4*len(among); span *= 2 {
		if rapid.Bool().Draw(t, "") {
			i += span
		}
	}
	return among[i%len(among)]
}

type generator struct {
	t                *rapid.T
	scenario         *scenario
	leaves, branches []*construct
}

func (g generator) tree(budget int, hasWorker bool, from tier) *node {
	among := g.branches
	if budget < 3 {
		among = g.leaves
	}
	c := pick(g.t, among...)
	switch {
	case c.is(needsWorker) && !hasWorker:
		c = job
	case c.is(blockingOnly) && from > blockingPool:
		c = gatherAll
	}
	return g.use(c, budget, hasWorker, from)
}

func (g generator) use(c *construct, budget int, hasWorker bool, from tier) *node {
	n := &node{
		construct: c, id: g.scenario.nodes, stride: 1,
		variant: pick(g.t, 0, 1, 2, 3, 4, 5), grain: pick(g.t, 0, 0, 1, 3), inJob: pick(g.t, false, true),
		pool: max(from, pick(g.t, outerCompute, outerCompute, blockingPool, blockingPool, innerCompute)),
	}
	g.scenario.nodes++
	if c.is(blockingOnly) {
		n.pool = blockingPool
	}
	if c.is(pooled) {
		from = n.pool
	}
	if c.is(long) {
		n.stride = pick(g.t, 1, 1, 2, 7, 100)
	}
	kids := 0
	switch {
	case c.is(oneKid):
		kids = 1
	case c.is(twoKids):
		kids = 2
	case budget >= 3:
		kids = min(budget-1, pick(g.t, 2, 2, 3, 5))
	}
	hasWorker = c.is(givesWorker) || hasWorker && c.is(keepsWorker)
	for range kids {
		n.kids = append(n.kids, g.tree((budget-1)/kids, hasWorker, from))
	}
	return n
}

// has reports whether n or a node below it satisfies f.
func (n *node) has(f func(*node) bool) bool {
	return f(n) || slices.ContainsFunc(n.kids, func(k *node) bool { return k.has(f) })
}

func (s *scenario) GoString() string { return s.String() }

func (s *scenario) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "GOMAXPROCS %d, %d workers, Async queue %d, blocking pool %d+%d with policy %d, trace limit %d\n",
		s.procs, s.workers, s.asyncQueue, s.blockingWorkers, s.queue, s.policy, s.traceLimit)
	s.root.describe(&b, 0)
	return b.String()
}

func (n *node) describe(b *strings.Builder, depth int) {
	fmt.Fprintf(b, "%*s#%d %s (variant %d, stride %d, grain %d, In %t, pool %d)\n",
		2*depth, "", n.id, n.name, n.variant, n.stride, n.grain, n.inJob, n.pool)
	for _, k := range n.kids {
		k.describe(b, depth+1)
	}
}
