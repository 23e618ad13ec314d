package sched

import (
	_ "sync/atomic" // so that the shim's atomics are inlined; see package shim
	"time"
	"unsafe"

	"github.com/magpie/magpie/internal/sched/chaselev"
	"github.com/magpie/magpie/internal/sched/goroutine"
	"github.com/magpie/magpie/internal/sched/race"
	"github.com/magpie/magpie/internal/sched/shim"
)

// Worker is one goroutine's part in a job. Fields are that goroutine's alone
// unless they say otherwise. Workers are used again, by any job.
type Worker struct {
	mode      shim.Uint32 // eager, calm or roused; others only ever store roused
	row       shim.Int32  // its row of the trace; read by thieves
	credit    credit
	goroutine uintptr // 0 while it rests

	job    *job
	call   *call          // noCall outside a task
	within *latch         // what the stolen work that it is running will open
	tag    unsafe.Pointer // see Tag
	meter  *Meter

	taskName string // in the trace

	lastFrames any // the shelf of the last fork; nil where a fork must look closer: outside a task, or under a meter
	shelves    []shelved

	forks, steals, failedSteals uint64 // not yet added to the pool's counters
	shard                       int    // which of those it adds to

	shift
	forecast forecast
	// Reusing these two saves the shortest jobs a quarter and a tenth of their time.
	reusableJob  *job // its last job, if no other goroutine saw that
	reusableCall call // for a job whose context cannot end

	sleep sleeper

	offers shim.Pointer[listing] // the loops and scopes that it works on, innermost first; read by thieves
	frames chaselev.Deque[frame] // second halves of joins
}

// A shift is the state that a worker has from when it joins a job until it rests.
type shift struct {
	entry     *entry[struct{}] // in the job's roster
	searching bool             // it is counted in the job's searchers
	fresh     bool             // it is a helper that has found no work yet
	blocked   bool             // it is inside Block
	heir      *Worker          // a sleeper whose wait it has ended, and who gets its place next
	gaveWay   bool             // it has no place and no row of the trace, and is about to end

	began  time.Duration // when a helper started
	leaves uint64        // its ranges and tasks since then, and those of its forks that the pool has counted
}

var (
	restingWorkers shim.Pool
	workersMade    shim.Uint32
)

func takeWorker() *Worker {
	w, _ := restingWorkers.Get().(*Worker)
	if w == nil {
		w = &Worker{call: noCall}
		w.sleep.woken.L = &w.sleep.mu
		if !shim.Exploring {
			w.shard = int(workersMade.Add(1) % counterShards)
		}
	}
	return w
}

func (w *Worker) begin(j *job) {
	w.job, w.goroutine = j, goroutine.Current()
	w.renewCredit()
}

// rest drops all that w holds of its job, so that w can be kept for another.
func (w *Worker) rest() {
	w.flushCounters()
	w.job, w.call, w.meter, w.lastFrames = nil, noCall, nil, nil
	w.switchTag(nil)
	w.goroutine, w.shift = 0, shift{}
	w.frames.Trim()
	w.trimShelves()
}

// recycle keeps w for another job. Under the race detector it does not, so that a
// Worker kept past its call can always tell.
func (w *Worker) recycle() {
	if !race.Enabled {
		restingWorkers.Put(w)
	}
}

// Width returns the most workers that w's job may have.
func (w *Worker) Width() int { return w.job.width }

func (w *Worker) mustBeInCall() {
	if w.call == noCall {
		panic("forkjoin: Worker used outside the call that received it")
	}
}

// mustBeOwn precedes anything that changes w.
func (w *Worker) mustBeOwn() {
	if w.goroutine != goroutine.Current() && w.goroutine != 0 {
		panic("forkjoin: Worker used from a second goroutine (a closure must use the Worker that it is given; " +
			"for a loop whose body forks, use Range)")
	}
	w.mustBeInCall()
}

// Adopt lets the calling goroutine use w until it calls restore. w's own goroutine
// must be waiting meanwhile.
func Adopt(w *Worker) (restore func()) {
	owner := w.goroutine
	if owner == 0 || owner == goroutine.Current() {
		return func() {}
	}
	w.goroutine = goroutine.Current()
	return func() { w.goroutine = owner }
}

// switchCall makes c the current call and returns the one before. It writes only
// on a change, so that reading Err through an enclosing task's Worker is no race.
func (w *Worker) switchCall(c *call) (previous *call) {
	if previous = w.call; previous != c {
		w.call, w.lastFrames = c, nil
	}
	return previous
}

// An origin is what work inherits from the task that published it.
type origin struct {
	call *call
	tag  unsafe.Pointer
}

// Public returns w as the *forkjoin.Worker that wraps it. W must be that type.
func Public[W any](w *Worker) *W { return (*W)(unsafe.Pointer(w)) }

// Core undoes [Public].
func Core[W any](w *W) *Worker { return (*Worker)(unsafe.Pointer(w)) }
