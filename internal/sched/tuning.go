package sched

import "time"

// This file holds every number that tunes the scheduler. None bears on correctness.
// Times were measured on two cores of an AMD EPYC, and "simulated" figures by make simulate.

// These are variables so that the explorer can reach them in a few steps.
var (
	// fullCredit is how many forks a worker publishes before it may go calm. With
	// 2,048, fib(18) takes four times as long.
	fullCredit = 36
	// fullReserve is the most published tasks that a calm worker keeps for thieves.
	// On two workers, three in place of two cost nqueens 8% and fib(16) 40%.
	fullReserve = 4
	// freeSpares is how many tasks of a pool may be inside Block before helpers start
	// slowly. Guarantee 21 states it.
	freeSpares int64 = 256
)

// slowFork is the mean time between forks above which publishing, at 15 ns, is not worth
// saving. With a thirtieth of it, UTS T3 takes 16% longer and a tour search 45%.
const slowFork = time.Microsecond

// A deque that gains a frame in every forksPerSpineFrame forks is taken for a spine.
// A spine that goes calm gains 1.2× on two workers, not 1.9×.
const forksPerSpineFrame = 3

// Starting and ending helpers.
const (
	// fanOut is how many more helpers a new one starts when it finds work. A 10 ms loop
	// reaches 79 of 192 simulated cores; 6 and 8 are within 3% of that.
	fanOut = 7
	// workPerHelper is how much of a loop a helper needs to be worth starting. With no
	// such bound, a 1 ms loop is half as fast on 192 simulated cores as on 64.
	workPerHelper = 20 * time.Microsecond
	// spinTime is how long an idle worker looks for work before it gives up its place.
	// With 5 µs, loops that are 15 µs apart take 31% longer.
	spinTime = 30 * time.Microsecond
	// spinPolls ends that search where the clock stands still, as in a synctest bubble.
	spinPolls = 512
	// crowdedPolls ends it at once where a spinner may be keeping out the goroutine that
	// it waits for. Without it, a stream of tiny items takes 70% longer.
	crowdedPolls = 4
	// youngLoop is the age below which a loop is left to its owner. Without it, tiny
	// loops inside a job take 44% longer.
	youngLoop = 1500 * time.Nanosecond
)

// Putting off the helper of a short job; see forecast.
const (
	// shortJob is the time below which a job loses more to a helper than it gains. With twice
	// that, a 10 µs loop takes 41% longer; with no more for quick forks, nqueens 8 takes 42% longer.
	shortJob = 5 * time.Microsecond
	// shortInARow is how many short jobs in a row put off the next one's helper. Were it never put
	// off, fib(13) would take three times as long; with 1, tiny and long loops in turn take 23% longer.
	shortInARow = 2
	// Without the timer, short jobs take 15% to 70% longer. It is used while savings stand at
	// trustedSavings, and can cost a long job as much as lateTimerCost short ones take.
	trustedSavings = 32
	lateTimerCost  = 500
)

// Asking for places.
const (
	// A job that was refused a place asks again after firstWait, and then after twice as
	// long each time, up to the millisecond of guarantee 4.
	firstWait   = 250 * time.Microsecond
	longestWait = time.Millisecond
	// Past this many jobs that ask, each waits longer in proportion. Without that, 10,000
	// jobs at once take 48% longer.
	promptAskers = 32
	// Past freeSpares, each tick of a job's timer allows sparesPerTick helpers. While blocked tasks
	// keep coming back, only one tick in ticksPerSpare does, which for 300,000 waits of 10 ms
	// makes 960 goroutines, not 1,600.
	sparesPerTick = 2
	ticksPerSpare = 8
	// A tick also frees its Async job's place, and, if no blocked one has come back, those of the next
	// few, up to asyncPerTick in all. Without those, 3,000 jobs that block for 100 ms take 4 times as long on two workers.
	asyncPerTick = 16
)

// Coming back after giving way. These weigh guarantee 5 against 11, and do not bear on speed.
const (
	// turnTime is how long a worker stands aside before it takes turns with the others.
	turnTime = 10 * time.Millisecond
	// It takes a place by force if no turn has come for stallTime, or for leavesPerStall
	// of the job's leaves, up to longestStall.
	stallTime      = 100 * time.Millisecond
	leavesPerStall = 16
	longestStall   = time.Second
	// Then nobody stands aside for barredStalls times as long, which bounds the time lost to stalls.
	barredStalls = 10
)

// Sizing the ranges of a loop.
const (
	// rangeTime is the longest that anybody should wait for a range. Shorter ones gain
	// nothing, and with 1 µs Map takes 3% longer.
	rangeTime = 16 * time.Microsecond
	// briefRange is the time below which a range is not worth cutting for balance. Without
	// it, 192 callers reach 155 of 192 simulated cores, not 176.
	briefRange = time.Microsecond
	// fewestRanges keeps a costly 1% of a loop in five ranges or more, which eight
	// workers need for half of their speed.
	fewestRanges = 512
	// setUpsPerRange keeps a body's fixed cost to about 3% of a range. With 8, a Map of
	// 10,000 items takes 13% longer.
	setUpsPerRange = 32
	// A range is worth fewestSetUps set-ups, however unevenly that shares the loop. With none, short loops
	// with a set-up take up to 78% longer; with 32, loops whose first items are slow take up to 37% longer.
	fewestSetUps = 8
	// A stretch of under fewestToProbe steps is not worth a probe. With one, 30 items on 16 workers take 12% to 25% longer.
	fewestToProbe = 4
	// leastSetUp, divided by the workers, is what a range is taken to cost at least,
	// since the clock cannot show so little. With a quarter, a short Reduce takes 35% longer.
	leastSetUp = 120 * time.Nanosecond
	// Ranges of up to generousRange hold generousItems set-ups, or on a narrow pool
	// some dozens of items. Without that, image filters that make a buffer for each
	// range take 10% to 25% longer.
	generousRange = 500 * time.Microsecond
	generousItems = 256
	// balanceTime, times balanceWeight, is what a loop may spend on small ranges however
	// little work it has: 0.3 µs on two workers, and 20 µs between eight or more. Without
	// it, a costly band among items that cost nothing lands in one range.
	balanceTime = 40 * time.Nanosecond
	// A loop that is worth helpers may spend balanceShare of its time on small ranges. Without
	// that, a band among 100,000 cheap items takes up to 50% longer on two workers.
	balanceShare = 1.0 / 16
	// plainSetUp is the set-up above which a measurement is no longer mostly noise. Without
	// it, a loop with a set-up of 100 ns takes 8% longer on eight workers.
	plainSetUp = 50 * time.Nanosecond
	// raceSlowdown is about how many times longer it takes to take a range under the race detector.
	// With 8, a costly 1% of a loop is shared badly there in 40% of runs; with 32, in none of 300.
	raceSlowdown = 32
	// maxGrowth is the most that a range can be larger than the one before. With 4, short
	// loops take 15% longer.
	maxGrowth = 32
	// Up to largestBatch brief ranges are timed together. Timing each makes tiny loops 25% to 50% slower.
	largestBatch = 16
	// A probe for a small set-up times probeBatch ranges together. With 1, a costly band on
	// eight workers is shared badly three times as often.
	probeBatch = 4
	// A time below trustedTime is in good part that of reading the clock. Trusting it
	// makes a loop of 1,000 tiny items 33% slower.
	trustedTime = 300 * time.Nanosecond
	// comparedStretches is how many stretches a thief looks at to choose the longest. With
	// four, the slowest runs of a loop with a set-up end 6% later on eight workers.
	comparedStretches = 8
)

// Counters that many workers write.
const (
	// A JoinAll has a counter for each workersPerCounter workers, if it has argsPerCounter
	// arguments for each. With one for all, 10 µs calls reach 114 of 192 simulated cores, not 163.
	workersPerCounter = 32
	argsPerCounter    = 256
	// counterShards is how many sets of counters a pool has for its Stats.
	// With one, a tree of joins reaches 139 of 192 simulated cores, not 155.
	counterShards = 32
)

// These bound the memory that outlasts its use, or is taken before it.
const (
	keptItems           = 1 << 14 // the items on a shelf, between jobs
	keptFan             = 256     // the arguments that a fan has room for, between uses
	keptLane            = 256     // the slots of a lane that is nearly empty
	smallestLane        = 8       // the slots of a new lane
	largestFirstSegment = 256     // the entries that a roster allocates at first, on a very wide pool
)

// pollsBeforeListening is how often Err asks a context before it pays for a callback instead.
// Paying at once makes a tiny job 80% slower, and never paying makes Err nine times slower.
const pollsBeforeListening = 1024
