package sched

import "time"

// This file holds every number that tunes the scheduler. None bears on correctness.

// Going calm. These are variables so that the explorer can go calm in a few steps.
var (
	fullCredit  = 48 // forks that a worker publishes before it may go calm
	fullReserve = 4  // the most published tasks that a calm worker keeps for thieves
)

// freeSpares is how many tasks of a pool may be inside Block before helpers start
// slowly. It too is a variable for the explorer.
var freeSpares int64 = 256

// slowFork is the mean time between forks above which publishing costs under 2%,
// which is not worth saving.
const slowFork = time.Microsecond

// Starting and ending helpers.
const (
	// fanOut is how many more helpers a new one starts when it finds work.
	fanOut = 4
	// spinTime is how long an idle worker looks for work before it gives up its place.
	spinTime = 30 * time.Microsecond
	// spinPolls ends that search where the clock stands still, as in a synctest bubble.
	spinPolls = 512
	// crowdedPolls does so at once on a pool with more workers than cores, where a
	// spinner may be keeping out the worker that it waits for.
	crowdedPolls = 4
	// worthAHelper is the length of a job below which a helper costs more than it brings.
	worthAHelper = 5 * time.Microsecond
)

// Asking for places.
const (
	// A job that was refused a place asks again after firstWait, and then after
	// twice as long each time, up to longestWait. Go rounds an idle timer up to that.
	firstWait   = 250 * time.Microsecond
	longestWait = time.Millisecond
	// Past this many jobs that ask, each waits longer in proportion, so that their
	// timers together cost a few percent of one core.
	promptAskers = 32
	// sparesPerTick is how many helpers a job's timer allows once freeSpares is passed.
	sparesPerTick = 2
	// While blocked tasks keep coming back, only one tick in this many allows any.
	ticksPerSpare = 8
	// Workers that gave way take turns with the others once they have waited for
	// turnTime, and take a place by force if nobody has taken a turn for stallTime.
	turnTime  = 10 * time.Millisecond
	stallTime = 100 * time.Millisecond
)

// Sizing the ranges of a loop.
const (
	// rangeTime is long enough to hide the cost of taking a range, and short enough
	// that nobody waits long for one.
	rangeTime = 16 * time.Microsecond
	// fewestRanges keeps a costly 1% of a loop in five ranges or more.
	fewestRanges = 512
	// setUpsPerRange keeps a body's fixed cost to about 4% of a range.
	setUpsPerRange = 24
	// maxGrowth is the most that a range can be larger than the one before.
	maxGrowth = 32
	// Brief ranges are timed together, over about batchTime.
	batchTime    = 2 * time.Microsecond
	largestBatch = 16
	// A time below trustedTime is in good part that of reading the clock.
	trustedTime = 300 * time.Nanosecond
)

// largestSteal is the most tasks of a scope that a thief takes at once.
const largestSteal = 256
