package stream

import "time"

// This file holds every number that tunes streams. Times were measured on two cores
// of an AMD EPYC, and "simulated" figures by make simulate.

// The window, as the public packages document it.
const (
	// With 2 runsPerWorker, items of 1 or 10 µs take 6% longer.
	runsPerWorker = 4
	// With a longestRun of 64 items, trivial ones take 30% to 40% longer.
	longestRun = 256
	// Widest is the most items a worker that the window grows to.
	Widest = runsPerWorker * longestRun
)

const (
	// A run should take runTime. With a quarter of it, items of 1 or 10 µs take a tenth
	// longer, and four times as much gains nothing.
	runTime = 100 * time.Microsecond
	// A run has at most runGrowth times as many items as have been timed lately. With 1,
	// a stream of 100 quick items takes twice as long.
	runGrowth = 16
	// tick is how long a run or an open buffer can hide its items from idle workers. It
	// cannot be less, since Go rounds an idle timer up to it.
	tick = time.Millisecond
)

// After a read of slowRead or more, the consumer waits for the results before it reads again,
// or they would be a whole read late. These two are limits: it waits for no more than that
// read's time over waitDivisor, so a slow source loses at most an eighth of its rate.
const slowRead, waitDivisor = 500 * time.Microsecond, 8
