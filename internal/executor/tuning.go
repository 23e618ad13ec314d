package executor

import "time"

// Bounds. They limit memory or delay, and any value near these would do.
const (
	// A task's subtasks wait in line without holding it up, while fewer than this many do.
	freeDeferrals = 64
	// Past that it lends them its place, and they theirs, this many levels deep.
	// A balanced tree of that depth has 4 billion nodes.
	maxLoanDepth = 32
	// The subtasks may be waiting for their parent. So if nobody works at its place
	// after this long for each task in line, it goes on until the line is twice as long.
	patiencePerTask = 100 * time.Microsecond
	// Tasks run on their submitters inside each other to this depth.
	maxNesting = 1000
	// A handler or an observer that takes this long gives up its task's place and key.
	slowCallback = time.Millisecond
	// The default pool keeps the counters of this many synctest bubbles.
	keptBubbles = 256
	// One start in this many goes to whatever has waited longest, whatever its priority.
	oldestTurn = 16
	// A table of keys or priorities that has held no more than this is not shrunk,
	// and as many of their flows are kept for reuse.
	smallTable = 1024
	// This many blocked tasks free their places at once. More do so only while no
	// task ends, spareStep of them every spareInterval.
	freeSpares    = 256
	spareStep     = 16
	spareInterval = time.Millisecond
)

// The figures below are from BenchmarkGo and BenchmarkAcquire of package blocking,
// on two cores, with each mechanism taken out in turn. So are these two, for the
// short cuts that have no constant: without the inbox Go takes 1.4 to 1.8 times as
// long, and without handOn 1.1 times.

// parkedLeases is how many callers at once can use Acquire without the lock.
// With none, an uncontended Acquire takes 3.5 times as long.
const parkedLeases = 4

// Timing a task takes three readings of the clock, which cost more than the rest
// of it. So once burstLength tasks in a row have come within burstGap of each
// other, only one in burstSample is timed.
const (
	burstGap    = 5 * time.Microsecond
	burstLength = 256
	burstSample = 64
)

// Putting a goroutine to sleep and waking it costs as much as many tiny tasks, so
// each of these spins first. A spin is counted in turns of an empty loop, since a
// synctest clock stands still.
const (
	// A worker waits this long for the lock, lockAttempts times. Without that, Go
	// takes 1.1 to 1.4 times as long.
	lockPause, lockAttempts = 1000, 8
	// In a burst, a submitter waits this long for a full queue to empty a little, if
	// that holds at least pauseQueue tasks. Without that, Go takes 1.2 times as long.
	burstPause, pauseQueue = 10_000, 64
)

func pause(turns int) {
	for range turns {
	}
}
