package sched

import (
	"math"

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
)

// closedLoad makes a closed pool look full to every job, for ever.
const closedLoad = 1 << 40

// Pool limits the helpers of the jobs that share it.
type Pool struct {
	// Owner is the *compute.Pool around this one.
	Owner any

	name   string
	width  int // 0 follows GOMAXPROCS
	cores  int // GOMAXPROCS when the pool was made; only guides spinning
	closed shim.Bool
	shares shares

	_           cpu.CacheLinePad
	borrowed    shim.Int64        // places that jobs have borrowed
	next        shim.Pointer[job] // a job that was refused, to be told when a place comes free
	_           cpu.CacheLinePad
	blocked     shim.Int64 // tasks inside Block
	asyncSpares shim.Int64 // Async jobs that may free their places without waiting for a tick
	_           cpu.CacheLinePad

	// Each worker adds to one of these, so that many cores do not queue for one line.
	counters [counterShards]counters
}

type counters struct {
	jobs, forks, steals, failedSteals, parks shim.Uint64
	_                                        cpu.CacheLinePad
}

// Stats counts what a pool has done.
type Stats struct{ Jobs, Forks, Steals, FailedSteals, Parks uint64 }

// Default is the pool of jobs that name none.
var Default = &Pool{}

// NewPool returns a pool of width workers, or one that follows GOMAXPROCS if
// width is 0.
func NewPool(name string, width int) *Pool {
	return &Pool{name: name, width: width, cores: shim.GOMAXPROCS()}
}

// Name returns the pool's name.
func (p *Pool) Name() string { return p.name }

// Width returns the worker count of a job that started now.
func (p *Pool) Width() int {
	if p.width == 0 {
		return shim.GOMAXPROCS()
	}
	return p.width
}

// Close withdraws every place. Helpers end after their current task.
func (p *Pool) Close() {
	if p.closed.CompareAndSwap(false, true) {
		p.borrowed.Add(closedLoad)
	}
}

// Closed reports whether Close has been called.
func (p *Pool) Closed() bool { return p.closed.Load() }

// Stats returns the counters. Jobs, forks and steals are whole once a job has
// returned; a helper adds its last failed steals and its park as it ends.
func (p *Pool) Stats() (s Stats) {
	for i := range p.counters {
		c := &p.counters[i]
		s.Jobs += c.jobs.Load()
		s.Forks += c.forks.Load()
		s.Steals += c.steals.Load()
		s.FailedSteals += c.failedSteals.Load()
		s.Parks += c.parks.Load()
	}
	return s
}

// Borrowed returns the number of places that jobs hold; at rest it is 0.
func (p *Pool) Borrowed() int { return int(p.borrowed.Load() % closedLoad) }

// take borrows up to n places, of limit in all, and returns how many. It adds first
// and then undoes any excess, because many cores would keep failing a swap.
func (p *Pool) take(n, limit int) int {
	if p.borrowed.Load() >= int64(limit) {
		return 0
	}
	excess := min(int64(n), p.borrowed.Add(int64(n))-int64(limit))
	if excess <= 0 {
		return n
	}
	p.borrowed.Add(-excess)
	return n - int(excess)
}

// giveBack frees n places. The job that is next in line takes one at its next fork,
// range or task. Any others find out by their timers.
func (p *Pool) giveBack(n int) {
	p.borrowed.Add(-int64(n))
	if j := p.next.Load(); j != nil && p.next.CompareAndSwap(j, nil) {
		j.asking.nextPoll.Store(math.MinInt64)
		j.rouseAll()
	}
}

// PoolOf returns the Pool inside a *compute.Pool. Package compute sets it, so
// that forkjoin can reach the Pool and users cannot.
var PoolOf func(computePool any) *Pool
