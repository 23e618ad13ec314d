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
	queue     *queue       // of the ready nodes; nil unless they are run by cost
	metered   bool         // every node is a task of its own, so that it counts as a fork
	met       []shim.Int32 // how many of each node's needs have finished, at its counterOf

	mu     shim.Mutex
	failed []NodeError // under mu
}

func (r *execution) start(w *sched.Worker) {
	if sched.Traced(w) {
		r.nameNodes()
	}
	if m := sched.MeterOf(w); m != nil {
		r.meter(m)
	} else if r.remaining != nil {
		r.queue = &queue{remaining: r.remaining}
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

// noteFailure returns the error with which a node's failure ends the job, if it does.
func (r *execution) noteFailure(node int32, err error) error {
	if !r.keepGoing {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failed = append(r.failed, NodeError{int(node), err})
	return nil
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
