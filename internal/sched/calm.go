package sched

import (
	"time"

	"github.com/magpie/magpie/internal/race"
	"github.com/magpie/magpie/internal/shim"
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
	fullCredit int64 = 2048 // unstolen forks that a worker publishes before going calm
	reserve          = 4    // published tasks that a calm worker keeps for thieves
)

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

func (w *Worker) refill() {
	w.credit = fullCredit
	if w.mode.Load() != eager {
		w.mode.Store(eager)
	}
}

// reviewCredit runs at the first fork of a credit, and at every fork after it is spent.
func (w *Worker) reviewCredit() {
	switch {
	case w.credit > 0:
		w.creditAt = shim.Now()
	case w.mode.Load() == roused,
		w.credit == 0 && shim.Now()-w.creditAt > time.Duration(fullCredit)*slowFork:
		w.refill()
	case w.frames.Len() >= reserve && w.job.searching.Load() == 0:
		// Whoever steals or frees a slot from here on stores roused, which either
		// fails the swap or undoes it.
		w.job.pool.enlistCalm(w)
		if !w.job.slotFree() {
			w.mode.CompareAndSwap(eager, calm)
		}
	}
}

// keepReserve ends the calm once w has taken back too much of what it published.
func (w *Worker) keepReserve() {
	if w.mode.Load() == calm && w.frames.Len() < reserve {
		w.mode.CompareAndSwap(calm, eager)
	}
}
