package sched

import "time"

// This file holds every number that tunes the scheduler. None bears on correctness.
// Times were measured on two cores of an AMD EPYC, and "simulated" figures by make simulate.

// These are variables so that the explorer can reach them in a few steps.
var (
	// fullCredit is how many forks a worker publishes before it may go calm. With
	// 2,048, fib(18) took four times as long.
	fullCredit = 36
	// fullReserve is the most published tasks that a calm worker keeps for thieves.
	// On two workers, three in place of two cost nqueens 8% and fib(16) 40%.
	fullReserve = 4
	// freeSpares is how many tasks of a pool may be inside Block before helpers start slowly.
	freeSpares int64 = 256
)

// slowFork is the mean time between forks above which publishing, at 15 ns, is not
// worth saving.
const slowFork = time.Microsecond

// Starting and ending helpers.
const (
	// fanOut is how many more helpers a new one starts when it finds work. A 10 ms loop
	// reaches 79 of 192 simulated cores; 6 and 8 are within 3% of that.
	fanOut = 7
	// workPerHelper is how much of a loop a helper needs to be worth starting. With no
	// such bound, a 1 ms loop is half as fast on 192 simulated cores as on 64.
	workPerHelper = 20 * time.Microsecond
	// spinTime is how long an idle worker looks for work before it gives up its place.
	// That is about what it costs to wake a thread again.
	spinTime = 30 * time.Microsecond
	// spinPolls ends that search where the clock stands still, as in a synctest bubble.
	spinPolls = 512
	// crowdedPolls ends it at once where a spinner may be keeping out the worker that it waits for.
	crowdedPolls = 4
	// shortJob is the time below which a job loses more to a helper than it gains. With
	// twice that, a 10 µs loop takes 41% longer; with that for quick forks too, nqueens 8 takes 42% longer.
	shortJob = 5 * time.Microsecond
	// shortRun is how many short jobs in a row put off the next one's helper. Were it never
	// put off, fib(13) would take three times as long; with 1, tiny and long loops in turn take 23% longer.
	shortRun = 2
	// The timer saves a short job 15% to 40% of its time, and can cost a long job as much as
	// lateTimerCost short ones take. It is used only while savings stand at trustedSavings.
	trustedSavings = 32
	lateTimerCost  = 500
	// youngLoop is the age below which a loop is left to its owner. Without it, tiny
	// loops inside a job take 65% longer.
	youngLoop = 1500 * time.Nanosecond
)

// Asking for places. These follow from the guarantees, not from benchmarks.
const (
	// A job that was refused a place asks again after firstWait, and then after
	// twice as long each time, up to longestWait. Go rounds an idle timer up to that.
	firstWait   = 250 * time.Microsecond
	longestWait = time.Millisecond
	// Past this many jobs that ask, each waits longer in proportion, so that their
	// timers together fire about this often a millisecond.
	promptAskers = 32
	// Past freeSpares, each tick of a job's timer allows sparesPerTick helpers. While
	// blocked tasks keep coming back, only one tick in ticksPerSpare does.
	sparesPerTick = 2
	ticksPerSpare = 8
	// Workers that gave way take turns with the others once they have waited for
	// turnTime, and take a place by force if nobody has taken a turn for stallTime.
	turnTime  = 10 * time.Millisecond
	stallTime = 100 * time.Millisecond
	// They wait longer, up to longestStall, where leaves are long.
	longestStall = time.Second
)

// Sizing the ranges of a loop.
const (
	// rangeTime is long enough to hide the cost of taking a range, and short enough
	// that nobody waits long for one.
	rangeTime = 16 * time.Microsecond
	// briefRange is the time below which the end of a stretch is not cut finer. With
	// 0.3 µs, a 10 µs loop takes 6% longer.
	briefRange = time.Microsecond
	// fewestRanges keeps a costly 1% of a loop in five ranges or more.
	fewestRanges = 512
	// setUpsPerRange keeps a body's fixed cost to about 3% of a range.
	setUpsPerRange = 32
	// leastSetUp, divided by the workers, is what a range is taken to cost at least,
	// since the clock cannot show so little. Without it, tiny loops take 60% longer.
	leastSetUp = 120 * time.Nanosecond
	// Ranges of up to generousRange hold generousItems set-ups, or on a narrow pool
	// some dozens of items. Without that, image filters that make a buffer for each
	// range take 10% to 25% longer.
	generousRange = 500 * time.Microsecond
	generousItems = 256
	// bandInsurance, times atStake, is what a loop may spend on small ranges however
	// little work it has: 0.3 µs on two workers, and 20 µs between eight or more.
	bandInsurance = 40 * time.Nanosecond
	// plainSetUp is the set-up above which a measurement is no longer mostly noise.
	plainSetUp = 50 * time.Nanosecond
	// maxGrowth is the most that a range can be larger than the one before.
	maxGrowth = 32
	// Up to largestBatch brief ranges are timed together, over about batchTime.
	batchTime    = 8 * time.Microsecond
	largestBatch = 16
	// A time below trustedTime is in good part that of reading the clock.
	trustedTime = 300 * time.Nanosecond
)

// workersPerCounter is how many workers share a counter in a long JoinAll. With one
// counter for all, 10 µs calls reach 114 of 192 simulated cores, not 163.
const workersPerCounter = 32

// largestSteal is the most tasks of a scope that a thief takes at once. It bounds the
// time for which the lane is locked.
const largestSteal = 256

// comparedStretches is how many stretches a thief looks at to choose the longest. With
// four, the slowest runs of a loop with a set-up end 6% later on eight workers.
const comparedStretches = 8
