package graph

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

// Run calls run once for each node, in parallel, as one job. A node starts when
// all that it needs have finished, sees what they wrote, and may fork on w.
//
// At the first error, or when ctx ends, Run starts no more nodes, ends w.Context(),
// waits for the nodes under way and returns that error. With [forkjoin.KeepGoing]
// it goes on with every node that does not need a failed one, and then returns a
// [*RunError]. A panic in a node reaches the caller as a [*forkjoin.PanicError].
//
// A run takes 4 bytes a node, and some more for each node that is ready and waits.
func (g *Graph) Run(ctx context.Context, run func(w *forkjoin.Worker, node int) error, opts ...forkjoin.Option) error {
	cfg := sched.Config{Options: sched.Merged(opts)}
	r := &execution{Graph: g, body: run, keepGoing: cfg.KeepGoing, met: make([]shim.Int32, g.counterOf(int32(len(g.needs))))}
	err := sched.Run(ctx, &cfg, func(w *sched.Worker) error {
		return sched.Scope(w, func(group *sched.Group) error {
			r.group = group
			r.start(w)
			return nil
		})
	})
	switch {
	case len(r.failed) == 0:
		return err
	case err == nil:
		return r.report()
	}
	return errors.Join(r.report(), err)
}

// An execution is one call of Run.
type execution struct {
	*Graph
	body      func(*forkjoin.Worker, int) error
	keepGoing bool
	group     *sched.Group
	metered   bool         // every node is a task of its own, so that it counts as a fork
	met       []shim.Int32 // how many of each node's needs have finished, at its counterOf

	mu     shim.Mutex
	failed []NodeError // under mu
}

func (r *execution) start(w *sched.Worker) {
	if sched.Traced(w) {
		r.nameNodes()
	}
	switch m := sched.MeterOf(w); {
	case m != nil:
		r.meter(m)
	case r.remaining != nil:
		startByCost(w, r)
		return
	}
	r.group.Go(w, &wave{r, r.roots})
}

// nameNodes has each node shown in the trace under its number.
func (r *execution) nameNodes() {
	body := r.body
	r.body = func(w *forkjoin.Worker, node int) error {
		core := sched.Core(w)
		defer sched.NameTask(core, sched.NameTask(core, "node "+strconv.Itoa(node)))
		return body(w, node)
	}
}

// meter has each node timed as coming after all that it needs.
func (r *execution) meter(m *sched.Meter) {
	body, starts := r.body, make([]sched.Path, r.n)
	r.metered = true
	r.body = func(w *forkjoin.Worker, node int) (err error) {
		end := m.Follow(starts[node], func() { err = body(w, node) })
		r.descend(int32(node), func(next int32) bool {
			if next < r.n {
				starts[next].Include(end)
			}
			return next >= r.n
		})
		return err
	}
}

// counterOf gives each relay a cache line, since neighbouring ones are busy at once.
// Without that, a large fan reaches 108 of 192 simulated cores, not 139.
func (g *Graph) counterOf(node int32) int {
	const countersInALine = 16
	return int(node) + (countersInALine-1)*int(max(0, node-g.n))
}

// noNode is the result of a search that found none.
const noNode = -1

// arrive notes that one of node's needs has finished. It returns the node that is
// ready as a result, which for a relay is a later one, or noNode.
func (r *execution) arrive(node int32) int32 {
	for {
		if needs := int32(r.needs[node]); needs > 1 && r.met[r.counterOf(node)].Add(1) < needs {
			return noNode
		}
		if node < r.n {
			return node
		}
		node = r.dependents.of(node)[0]
	}
}

// runNode runs a node that is ready, unless the job has ended, and reports whether
// the node succeeded.
func (r *execution) runNode(w *sched.Worker, node int32) bool {
	if sched.ErrNow(w) != nil {
		return false
	}
	err := r.body(sched.Public[forkjoin.Worker](w), int(node))
	if err != nil {
		r.fail(w, node, err)
	}
	return err == nil
}

func (r *execution) fail(w *sched.Worker, node int32, err error) {
	if !r.keepGoing {
		w.Fail(err)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failed = append(r.failed, NodeError{int(node), err})
}

// failUnless ends the job if a task is unwinding, so that no more nodes start, and
// those that wait on the job's context end too. Defer it.
func failUnless(returned *bool, w *sched.Worker) {
	if !*returned {
		w.Fail(context.Canceled)
	}
}

func (r *execution) report() *RunError {
	slices.SortFunc(r.failed, func(a, b NodeError) int { return cmp.Compare(a.Node, b.Node) })
	skipped := make([]bool, len(r.needs))
	for _, failure := range r.failed {
		r.descend(int32(failure.Node), func(node int32) (first bool) {
			first, skipped[node] = !skipped[node], true
			return first
		})
	}
	report := &RunError{Failed: r.failed}
	for node, skip := range skipped[:r.n] {
		if skip {
			report.Skipped = append(report.Skipped, node)
		}
	}
	return report
}
