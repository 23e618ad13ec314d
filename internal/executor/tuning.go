package executor

import "time"

// Bounds. They limit memory or delay, and any value near these would do.
const (
	// A task's subtasks wait in line without holding it up, while fewer than this many do.
	freeDeferrals = 64
	// Past that it lends them its place, and they theirs, this many levels deep.
	// A balanced tree of that depth has 4 billion nodes.
	maxLoanDepth = 32
	// One start in this many goes to whatever has waited longest, whatever its priority.
	oldestTurn = 16
	// A table of keys or priorities that has held no more than this is not shrunk.
	smallTable = 2048
	// This many blocked tasks free their places at once. More do so only while no
	// task ends, spareStep of them every spareInterval.
	freeSpares    = 256
	spareStep     = 16
	spareInterval = time.Millisecond
)

// Timing a task takes three readings of the clock, which cost more than the rest
// of it. So once burstLength tasks in a row have come within burstGap of each
// other, only one in burstSample is timed.
const (
	burstGap    = 5 * time.Microsecond
	burstLength = 256
	burstSample = 64
)
