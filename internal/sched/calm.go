package sched

import (
	"time"

	"github.com/magpie/magpie/internal/sched/shim"
)

// A worker's modes. Publishing a fork costs several times a plain call, so a
// worker that nobody steals from stops doing it.
const (
	eager  = iota // publishes every fork
	calm          // runs both halves of a join itself
	roused        // another worker wants something of it: eager, and owed new credit
)

// Calm reports whether w may run both halves of a join without publishing one.
func Calm(w *Worker) bool { return w.mode.Load() == calm }

// Roused reports whether w should give back the rest of its range. See [Loop.Items].
func Roused(w *Worker) bool { return w.mode.Load() == roused }

func (w *Worker) rouse() {
	if !Roused(w) {
		w.mode.Store(roused)
	}
}

// reserve is smaller where there are few thieves. Keeping n tasks waiting takes
// a number of published forks that grows as the recursion's depth to the power n-1.
func (w *Worker) reserve() int { return min(fullReserve, max(2, w.Width())) }

// A credit is a number of forks that a worker must publish before it may go calm.
type credit struct {
	phase creditPhase
	left  int           // published forks until the next review
	since time.Duration // the time of the credit's first fork
	depth int           // the frames that waited then
}

type creditPhase uint8

const (
	unopened creditPhase = iota // the next fork starts the credit
	spending
	spent // on quick forks, so the worker is calm whenever its reserve is full
)

// renewCredit follows a steal by w or from it, and the end of a recursion.
func (w *Worker) renewCredit() {
	w.credit.phase, w.credit.left = unopened, 1
	if w.mode.Load() != eager {
		w.mode.Store(eager)
	}
}

// spendCredit counts a call of a JoinAll as a fork; without that, a 40-way tree takes 19%
// longer. It leaves the last of the credit to a fork that has a frame, since only those review it.
func (w *Worker) spendCredit() {
	if w.credit.left > 1 {
		w.credit.left--
	}
}

// reviewCredit runs at each fork that finds no credit left. Whoever steals from
// here on stores roused, which either fails the swap to calm or undoes it.
func (w *Worker) reviewCredit() {
	c, depth := &w.credit, w.frames.Len()
	if c.phase == spent && !Roused(w) {
		if c.left = 0; depth >= w.reserve() {
			w.mode.CompareAndSwap(eager, calm)
		}
		return
	}
	now := shim.Now()
	w.expectWorkUntil(now)
	quick := c.phase == spending && now-c.since <= time.Duration(fullCredit)*slowFork
	w.forecast.quickForks = w.forecast.quickForks || quick
	// A deque that keeps growing is a spine: a chain of joins whose work is still to come.
	spine := depth-c.depth > fullCredit/forksPerSpineFrame
	if quick && !spine && depth > w.reserve() && w.mode.CompareAndSwap(eager, calm) {
		c.phase = spent
		return
	}
	w.renewCredit()
	*c = credit{phase: spending, left: fullCredit, since: now, depth: depth}
}

// keepReserve follows a pop once the credit is spent. It ends the calm once w has taken
// back too much of what it published, and reports whether that was all of it.
func (w *Worker) keepReserve() (empty bool) {
	waiting := w.frames.Len()
	if waiting < w.reserve() && Calm(w) {
		w.mode.CompareAndSwap(calm, eager)
	}
	return waiting == 0
}
