// Package sched is the work-stealing scheduler behind forkjoin.
//
// A [Pool] is only a count of helper slots. Each job runs on its caller, and
// starts helper goroutines while it has waiting work and the pool has a free
// slot. docs/internals.md argues why no task and no wake-up is lost.
package sched

import (
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
)

// MaxSpares is the most tasks of one pool that can lend their slot at once.
const MaxSpares = 256

// closedLoad makes a closed pool look full to every job, for ever.
const closedLoad = 1 << 40

// Pool limits the helpers of the jobs that share it.
type Pool struct {
	name  string
	width int // 0 follows GOMAXPROCS
	// Owner is the *compute.Pool around this one.
	Owner any
	cores int // GOMAXPROCS when the pool was made; only guides spinning

	busy   shim.Int64 // slots that jobs have borrowed; read at every published fork
	_      cpu.CacheLinePad
	spares shim.Int64 // tasks that have lent their slot
	closed shim.Bool

	mu       shim.Mutex
	calm     []*Worker // under mu: workers to rouse when a slot is freed
	haveCalm shim.Bool // written under mu: len(calm) > 0

	_                                        cpu.CacheLinePad
	jobs, forks, steals, failedSteals, parks atomic.Uint64
}

// Stats counts what a pool has done.
type Stats struct{ Jobs, Forks, Steals, FailedSteals, Parks uint64 }

// Default is the pool of jobs that name none.
var Default = &Pool{}

// NewPool returns a pool of width workers, or one that follows GOMAXPROCS if
// width is 0.
func NewPool(name string, width int) *Pool {
	return &Pool{name: name, width: width, cores: runtime.GOMAXPROCS(0)}
}

// Name returns the pool's name.
func (p *Pool) Name() string { return p.name }

// Width returns the worker count of a job that started now.
func (p *Pool) Width() int {
	if p.width == 0 {
		return runtime.GOMAXPROCS(0)
	}
	return p.width
}

// Close withdraws every slot. Helpers end after their current task.
func (p *Pool) Close() {
	if p.closed.CompareAndSwap(false, true) {
		p.busy.Add(closedLoad)
	}
}

// Closed reports whether Close has been called.
func (p *Pool) Closed() bool { return p.closed.Load() }

// Stats returns the counters. Jobs, forks and steals are whole once a job has
// returned; a helper adds its last failed steals and its park as it ends.
func (p *Pool) Stats() Stats {
	return Stats{p.jobs.Load(), p.forks.Load(), p.steals.Load(), p.failedSteals.Load(), p.parks.Load()}
}

// Borrowed returns the number of slots that jobs hold; at rest it is 0.
func (p *Pool) Borrowed() int { return int(p.busy.Load() % closedLoad) }

func (p *Pool) tryBorrow(limit int64) bool {
	for {
		busy := p.busy.Load()
		if busy >= limit {
			return false
		}
		if p.busy.CompareAndSwap(busy, busy+1) {
			return true
		}
	}
}

// giveBack frees n slots. It wakes nobody: calm workers go back to publishing,
// and their own next fork takes a slot. A job therefore never starts or wakes
// another job's goroutines, which may belong to another synctest bubble.
func (p *Pool) giveBack(n int) {
	p.busy.Add(-int64(n))
	if !p.haveCalm.Load() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.calm {
		w.calmIndex.Store(0)
		w.mode.Store(roused)
	}
	p.calm = slices.Delete(p.calm, 0, len(p.calm))
	p.haveCalm.Store(false)
}

func (p *Pool) enlistCalm(w *Worker) {
	if w.calmIndex.Load() != 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calm = append(p.calm, w)
	w.calmIndex.Store(int64(len(p.calm)))
	p.haveCalm.Store(true)
}

func (p *Pool) delistCalm(w *Worker) {
	if w.calmIndex.Load() == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	i, last := w.calmIndex.Load(), len(p.calm)-1
	if i == 0 {
		return
	}
	p.calm[i-1] = p.calm[last]
	p.calm[i-1].calmIndex.Store(i)
	w.calmIndex.Store(0)
	p.calm = slices.Delete(p.calm, last, last+1)
	p.haveCalm.Store(last > 0)
}

// PoolOf returns the Pool inside a *compute.Pool. Package compute sets it, so
// that forkjoin can reach the Pool and users cannot.
var PoolOf func(computePool any) *Pool
