package sched

import (
	"time"

	"github.com/magpie/magpie/internal/sched/race"
	"github.com/magpie/magpie/internal/sched/shim"
)

// A worker's modes. Publishing a fork costs several times a plain call, so a
// worker that nobody steals from stops doing it.
const (
	eager  = iota // publishes every fork
	calm          // runs both halves of a join itself
	roused        // was stolen from, or a slot came free: eager, and owed new credit
)

// Variables, so that the interleaving tests can go calm in a few steps.
var (
	fullCredit  int64 = 2048 // forks that a worker publishes before it first goes calm
	fullReserve       = 4    // the most published tasks that a calm worker keeps for thieves
)

// reserve is smaller where there are few thieves. Keeping n tasks waiting takes
// a number of published forks that grows as the recursion's depth to the power n-1.
func (w *Worker) reserve() int { return min(fullReserve, w.Width()+1) }

// shortCredit is the credit after a steal that comes in the midst of quick forks.
// A search with tiny steps is stolen from so often that it would never spend a full one.
func shortCredit() int64 { return max(2, fullCredit/16) }

// searcherGrace is how many forks past its credit a worker publishes for a helper
// that is searching. One that has not stolen by then has no core to run on.
const searcherGrace = 2048

// fewForks between one calm and the next are not worth reading the clock for.
const fewForks = 16

// slowFork is the mean time between forks above which publishing is too small a
// share of the work to be worth saving.
const slowFork = time.Microsecond

// Calm reports whether w may run both halves of a join without publishing one.
func Calm(w *Worker) bool {
	if race.Enabled {
		w.touched = true
	}
	return w.mode.Load() == calm
}

// A credit is a number of forks that a worker must publish before it may go calm.
type credit struct {
	left    int64
	granted int64         // 0 until the next fork decides
	at      time.Duration // when it was granted, or else when the last one was spent or fewForks later
	untimed int64         // forks published since it was spent, or since the last calm
	quick   bool          // the last one was spent on quick forks
}

// renewCredit follows a steal by w or from it, and the end of a recursion.
func (w *Worker) renewCredit() {
	if w.credit.left < shortCredit() {
		w.credit.left, w.credit.granted = 0, 0
	}
	if w.mode.Load() != eager {
		w.mode.Store(eager)
	}
}

// spendCredit counts a fork that needed no frame of its own. It leaves the last
// of the credit to one that does, and so will review it.
func (w *Worker) spendCredit() {
	if w.credit.left > 1 {
		w.credit.left--
	}
}

// reviewCredit runs at each fork that finds no credit left.
func (w *Worker) reviewCredit() {
	c := &w.credit
	if c.granted == 0 {
		now := shim.Now()
		c.granted = fullCredit
		if c.quick && now-c.at <= time.Duration(fullCredit)*slowFork {
			c.granted = shortCredit()
		}
		c.left, c.at = c.granted-1, now
		return
	}
	if c.left == 0 {
		now := shim.Now()
		c.quick, c.at, c.untimed = now-c.at <= time.Duration(c.granted)*slowFork, now, 0
	} else if c.untimed++; c.untimed == fewForks {
		c.at = shim.Now()
	}
	overdue := c.left < -searcherGrace
	mayGoCalm := w.frames.Len() >= w.reserve() && (overdue || w.job.searching.Load() == 0)
	if mayGoCalm {
		// The forks may have slowed since they were timed.
		c.quick = c.quick && (c.untimed <= fewForks || shim.Now()-c.at <= time.Duration(c.untimed+shortCredit())*slowFork)
		c.untimed = 0
	}
	if !c.quick || w.mode.Load() == roused {
		w.renewCredit()
	} else if mayGoCalm {
		// Whoever steals or frees a slot from here on stores roused, which either
		// fails the swap or undoes it.
		w.job.pool.enlistCalm(w)
		if overdue || !w.job.slotFree() && !w.blocked {
			w.mode.CompareAndSwap(eager, calm)
		}
	}
}

// keepReserve follows a pop with no credit left. It ends the calm once w has taken
// back too much of what it published. With nothing left, what comes next may be
// unlike what went before.
func (w *Worker) keepReserve() {
	if waiting := w.frames.Len(); waiting == 0 {
		w.renewCredit()
	} else if waiting < w.reserve() && w.mode.Load() == calm {
		w.mode.CompareAndSwap(calm, eager)
	}
}
