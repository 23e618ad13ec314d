package stream

import "time"

// This file holds every number that tunes streams. Times were measured on two cores
// of an AMD EPYC, and "simulated" figures by make simulate.

// The window, as the public packages document it.
const (
	runsPerWorker = 4
	longestRun    = 256 // items
	// Widest is the most items a worker that the window grows to.
	Widest = runsPerWorker * longestRun
)

const (
	// A run should take runTime, beside which handing it over costs 1% or 2%.
	runTime = 100 * time.Microsecond
	// trust is how fast runs grow. With 1, a stream of 100 quick items takes twice as long.
	trust = 16
	// tick is how long a run or an open batch can hide its items from idle workers, and how
	// long results may pile up before the consumer is woken. Go rounds an idle timer up to it.
	tick = time.Millisecond
)

// After a read of slowRead or more, the consumer waits for the results before the next
// read, but for no more than that read's time over patienceShare.
const slowRead, patienceShare = 500 * time.Microsecond, 8

// The consumer polls for a run that should take less than briefRun, which is about what
// waking it costs. Without that, short streams take a fifth longer. Polls are counted,
// because a synctest clock stands still.
const briefRun, polls = 10 * time.Microsecond, 1 << 12
