package executor

import "time"

// Bounds. They limit memory or delay, and any value near these would do.
const (
	// A task that submits to its own full pool is held back once this many subtasks are in line.
	freeDeferrals = 64
	// It then lends its place to a subtask, which may do the same, this many levels deep.
	// A balanced tree of that depth has 4 billion nodes.
	maxLoanDepth = 32
	// The subtasks may be waiting for their parent. So if nobody works at its place
	// after this long for each task in line, it goes on until the line is twice as long.
	patiencePerTask = 100 * time.Microsecond
	// Tasks run on their submitters inside each other to this depth.
	maxNesting = 1000
	// A handler or an observer that takes this long gives up its task's place and key.
	slowCallback = time.Millisecond
	// Once this many are slow, only one more does so in each slowCallback.
	manySlowCallbacks = 256
	// The default pool keeps the counters of this many synctest bubbles.
	keptBubbles = 256
	// One start in this many goes to whatever has waited longest, whatever its priority.
	oldestTurn = 16
	// A table of keys or priorities that has held no more than this is not shrunk,
	// and as many of their flows are kept for reuse.
	smallTable  = 1024
	stockSize   = 1024
	roomRefresh = 64
)

// The figures below are from the benchmarks of package blocking, on two cores, with
// each mechanism taken out in turn.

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

// The inbox sets aside at most this much room, and as many places. That bounds its memory.
// Without it, Go with keys takes 1.3 times as long.
const inboxSize = 2048

// A submitter that finds the inbox full yields its core, up to inboxYields times and for
// inboxPatience, before it stands in line. With 4 yields Go takes twice as long, and with
// 1,000 it takes 1.2 times as long beside a busy process. With 1 ms of patience, 100
// submitters take over 1.5 times as long. In a pool with fewer places and less room than
// patientPool, yielding would cost a fifth.
const (
	inboxYields   = 64
	inboxPatience = 10 * time.Millisecond
	patientPool   = 8
)

// bookLength tickets fill a book of 64 bytes. Without tickets Go takes 1.5 to 2 times as long.
const bookLength = 28
