package sched

import (
	"context"

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sched/trace"
)

// What a job needs of its workers. They look at every published fork, range and
// task, and these bits change seldom, so looking costs a read from their own cache.
const (
	unattended = 1 << iota // nobody is searching, so whoever publishes work must start a helper
	refused                // the job wants a place that it could not get
	overShare              // a poorer job needs one of its places
	turnDue                // a worker that gave way has waited long enough
	overdrawn              // tasks back from Block have taken it over its size
)

// A job is one outermost call and the helpers that work on it.
type job struct {
	// Fixed while the job runs.
	pool       *Pool
	width      int // the most workers at work, the caller included
	poolPlaces int // the pool's P−1, as it was when the job started
	polls      int // how often an idle worker may look for work; 0 if the job gets no helpers
	session    *trace.Session
	onBlock    func() (resume func())
	root       *Worker // the first worker, on the caller's goroutine

	needs   shim.Uint32 // a set of the bits above
	ended   shim.Bool   // written under mu
	_       cpu.CacheLinePad
	workers roster[struct{}] // whom to steal from
	_       cpu.CacheLinePad

	searching shim.Int64 // helpers that are starting or looking for work
	helped    shim.Bool  // a helper has got a core
	full      shim.Bool  // written under mu: it has all the workers that it may have
	_         cpu.CacheLinePad

	// The rest is written under mu.
	mu      shim.Mutex
	held    shim.Int64 // the pool's places that the job has: one fewer than active
	active  int        // workers that have a place
	blocked int        // tasks inside Block
	ctx     context.Context
	shared  bool // another goroutine has been given the job, so it cannot be used again
	asking  asking
	aside   aside

	retakeAsyncPlace func() // not nil while onBlock has freed that place

	nesting
	rationed          shim.Bool // the job waits for spares, not for places
	asAsker, asHolder listEntry
}

// startJob returns the first worker of a new job.
func startJob(ctx context.Context, cfg *Config) *Worker {
	w := takeWorker()
	j := w.reusableJob
	if j == nil {
		j = &job{root: w, active: 1}
		j.workers.first.holder.Store(w)
		j.needs.Store(unattended)
		w.reusableJob = j
	}
	if j.pool = cfg.Pool; j.pool == nil {
		j.pool = Default
	}
	j.width = j.pool.Width()
	j.poolPlaces = j.width - 1
	if cfg.Limit > 0 {
		j.width = min(j.width, cfg.Limit)
	}
	switch {
	case cfg.Meter != nil:
		j.polls = 0
	case shim.Exploring:
		j.polls = 1
	case j.width == 1, cfg.Impatient, j.pool.width > j.pool.cores:
		j.polls = crowdedPolls
	default:
		j.polls = spinPolls
	}
	j.onBlock, j.ctx = cfg.OnBlock, ctx

	w.begin(j)
	w.inheritTag()
	w.entry, w.meter = &j.workers.first, cfg.Meter
	w.call = newCall(ctx, j, &w.reusableCall)
	w.counters().jobs.Add(1)
	if cfg.Recorder != nil {
		j.session = cfg.Recorder.Begin(j.pool.name)
		w.enterTrace(trace.Working)
	}
	return w
}

// finish ends the job once its tasks are done. It does not wait for helpers,
// which can only be on their way out, but frees their places for the next job.
func (j *job) finish() {
	w := j.root
	if j.session != nil {
		j.session.End()
	}
	w.call.close()
	w.reusableCall = call{}
	w.updateForecast()
	w.rest()

	j.mu.Lock()
	j.onBlock, j.ctx = nil, nil
	if j.shared {
		w.reusableJob, w.forecast.timer = nil, nil
		j.ended.Store(true)
		j.active = 0
		j.stopAsking()
		j.settle()
	} else {
		j.pool, j.session = nil, nil
		if j.needs.Load() != unattended {
			j.needs.Store(unattended)
		}
	}
	j.outer = nil
	j.mu.Unlock()
	w.recycle()
}

// alert sets a need, and rouses the calm workers, which would not look at it.
func (j *job) alert(need uint32) {
	if j.needs.Load()&need == 0 {
		j.needs.Or(need)
		j.rouseAll()
	}
}

func (j *job) rouseAll() {
	j.workers.find(func(e *entry[struct{}]) bool {
		if w := e.holder.Load(); w != nil {
			w.rouse()
		}
		return false
	})
}

// satisfy clears needs, without a write if they are clear.
func (j *job) satisfy(needs uint32) {
	if j.needs.Load()&needs != 0 {
		j.needs.And(^needs)
	}
}
