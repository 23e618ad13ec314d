package stress

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/pooltest"
	magpie "github.com/magpie/magpie/runtime"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/runtime/future"
)

// A run is one execution of a scenario.
type run struct {
	*scenario
	owner    *magpie.Runtime // of the outer compute pool and the blocking one
	blocking *blocking.Pool
	inner    *compute.Pool
	recorder *forkjoin.Recorder

	states     []state // by node
	complaints pooltest.Log[string]
	closing    atomic.Bool // the program has begun to close a pool

	unstolenBefore                           int64 // on the default pool
	blockingCalls, poolCrashes, crashReports atomic.Int64
	promised                                 pooltest.Log[*node] // accepted by Pool.Go
}

type state struct {
	started atomic.Bool
	ended   atomic.Pointer[ending]
}

func newRun(s *scenario) (*run, error) {
	r := &run{scenario: s, states: make([]state, s.nodes), unstolenBefore: countUnstolen(compute.Default())}
	if s.traceLimit > 0 {
		r.recorder = forkjoin.NewRecorder(s.traceLimit)
	}
	var ownerErr, innerErr error
	r.inner, innerErr = compute.New(compute.Queue(s.asyncQueue), compute.ErrorHandler(r.hear))
	r.owner, ownerErr = magpie.New(
		magpie.ErrorHandler(r.hear),
		magpie.ComputePool(compute.Workers(s.workers), compute.Queue(s.asyncQueue)),
		magpie.BlockingPool(magpie.DefaultPool, s.blockingWorkers, s.queue, blocking.FullPolicy(s.policy)))
	if err := errors.Join(ownerErr, innerErr); err != nil {
		return nil, err
	}
	r.blocking = r.owner.Blocking(magpie.DefaultPool)
	return r, nil
}

func countUnstolen(pools ...*compute.Pool) (n int64) {
	for _, p := range pools {
		n += int64(p.Stats().Forks - p.Stats().Steals)
	}
	return n
}

func (r *run) hear(err error) {
	if _, panicked := errors.AsType[*forkjoin.PanicError](err); panicked || errors.Is(err, future.ErrGoexit) {
		r.crashReports.Add(1)
	}
}

func (r *run) ran(n *node) bool { return r.states[n.id].started.Load() }

// refuses reports whether the blocking pool may turn tasks away.
func (r *run) refuses() bool {
	return r.closing.Load() || r.policy != blocking.Wait && r.policy != blocking.CallerRuns
}

type result struct {
	value uint64
	err   error
}

// A fault is an error or panic of the program's own: the id of its leaf.
type fault int

func (f fault) Error() string { return fmt.Sprintf("fault of #%d", int(f)) }

// A step is a node with what it inherits from the nodes above.
type step struct {
	*run
	*node
	ctx    context.Context
	cancel context.CancelFunc // of the nearest cancellable node
	w      *forkjoin.Worker   // nil outside a task that has one
}

func (s step) on(w *forkjoin.Worker) step { s.w = w; return s }

func (s step) under(ctx context.Context) step { s.ctx, s.w = ctx, nil; return s }

func (s step) inside(w *forkjoin.Worker) step { return s.under(w.Context()).on(w) }

func (s step) complain(format string, args ...any) {
	s.complaints.Add(fmt.Sprintf("#%d %s ", s.id, s.name) + fmt.Sprintf(format, args...))
}

// item computes one of the node's items. Its caller stores the result after all
// the atomics here, so only the construct under test can order that write.
func (s step) item(i int) result {
	if i%s.stride != 0 {
		return result{value: uint64(i)}
	}
	parent, late := s.node, !s.is(detached) && s.states[s.id].ended.Load() != nil
	if s.node = s.kids[i/s.stride]; late {
		s.complain("started after #%d had ended", parent.id)
	}
	return s.evaluate()
}

func (s step) evaluate() result {
	if s.states[s.id].started.Swap(true) {
		s.complain("ran twice")
	}
	e := &ending{exited: true}
	defer func() {
		if e.panicked = recover(); e.panicked != nil {
			e.exited = false
		}
		if complaint := s.judge(e); complaint != "" {
			s.complain("%s: value %x, error %v, panic %v, Goexit %t", complaint, e.value, e.err, e.panicked, e.exited)
		}
		s.states[s.id].ended.Store(e)
		if e.panicked != nil {
			panic(e.panicked)
		}
	}()
	items, err := s.do(s)
	e.result, e.exited = result{uint64(s.id), err}, false
	for _, item := range items {
		if e.value = mix(e.value, item.value); e.err == nil {
			e.err = item.err
		}
	}
	return e.result
}

func (s step) row() []result { return make([]result, s.items()) }

func (s step) indexes() []int {
	indexes := make([]int, s.items())
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

func (s step) computePool() *compute.Pool {
	if s.pool == innerCompute {
		return s.inner
	}
	return s.owner.Compute()
}

func (s step) options() []forkjoin.Option {
	opts := []forkjoin.Option{forkjoin.Grain(s.grain), forkjoin.Trace(s.recorder)}
	if s.variant > 0 {
		opts = append(opts, forkjoin.On(s.computePool()))
	}
	if s.inJob {
		opts = append(opts, forkjoin.In(s.w))
	}
	return opts
}
