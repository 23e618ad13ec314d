package sched

import (
	"unsafe"

	"github.com/magpie/magpie/deque"
	"github.com/magpie/magpie/internal/sched/chaselev"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sched/trace"
)

// Worker is one goroutine's part in a job. Fields are that goroutine's alone
// unless they say otherwise.
type Worker struct {
	mode      shim.Uint32 // eager, calm or roused; others only ever store roused
	credit    credit
	calmIndex shim.Int64 // written under the pool's lock: 1 + place in its calm list

	job   *job
	call  *call // noCall outside a task
	meter *Meter

	// A loop does not hurry its first helper until it looks long, or the last one was.
	unhurried, owesHurry, lastLoopWasLong bool

	lastFrames any       // the shelf of the last fork; nil where a fork must look closer: outside a task, or under a meter
	shelves    []shelved // the most used drift to the front
	lane       *lane     // the lane last used, and the group that it belongs to
	laneOf     *Group

	forks, failedSteals uint64 // not yet added to the pool's counters
	touched             bool   // written under -race, to make sharing a reported race

	place   int       // under the job's lock: index in the roster, or -1
	asleep  bool      // under the job's lock
	wake    shim.Cond // on the job's lock
	heir    *Worker   // a sleeper whose wait this worker has ended; it gets the seat next
	blocked bool
	row     trace.Row // read by thieves

	frames  chaselev.Deque[frame] // second halves of joins
	tickets deque.Owner[*Group]   // groups that have tasks waiting
}

func newWorker(j *job) *Worker {
	w := &Worker{job: j, call: noCall, place: -1}
	w.wake.L = &j.mu
	return w
}

// Width returns the worker count of w's pool.
func (w *Worker) Width() int { return w.job.width }

func (w *Worker) mustBeInCall() {
	if w.call == noCall {
		panic("forkjoin: Worker used outside the call that received it")
	}
}

// switchCall makes c the current call and returns the one before. It writes only
// on a change, so that reading Err through an enclosing task's Worker is no race.
func (w *Worker) switchCall(c *call) (previous *call) {
	if previous = w.call; previous != c {
		w.call, w.lastFrames = c, nil
	}
	return previous
}

func (w *Worker) flushCounters() {
	if w.forks != 0 {
		w.job.pool.forks.Add(w.forks)
	}
	if w.failedSteals != 0 {
		w.job.pool.failedSteals.Add(w.failedSteals)
	}
	w.forks, w.failedSteals = 0, 0
}

// rest drops all that w holds of its job, so that w can be kept for another.
func (w *Worker) rest() {
	w.flushCounters()
	w.job.pool.delistCalm(w)
	w.call, w.meter, w.lastFrames, w.lane, w.laneOf = noCall, nil, nil, nil, nil
	w.credit = credit{}
	w.frames.Trim()
	w.trimShelves()
}

func (w *Worker) record(state trace.State) {
	if s := w.job.session; s != nil {
		s.Switch(&w.row, state)
	}
}

// Block runs wait while w's slot is lent to a spare helper.
func (w *Worker) Block(wait func()) {
	w.mustBeInCall()
	if w.blocked {
		wait()
		return
	}
	j := w.job
	w.blocked = true
	w.record(trace.Blocked)
	defer func() {
		w.blocked = false
		w.record(trace.Working)
	}()
	if j.onBlock != nil {
		defer j.onBlock()()
	}
	if j.lendSeat() {
		defer j.reclaimSeat()
	}
	wait()
}

// Public returns w as the *forkjoin.Worker that wraps it. W must be that type.
func Public[W any](w *Worker) *W { return (*W)(unsafe.Pointer(w)) }

// Core undoes [Public].
func Core[W any](w *W) *Worker { return (*Worker)(unsafe.Pointer(w)) }
