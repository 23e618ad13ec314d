package numsort

// sortkit's tuning.go says how the figures were taken.
const (
	// ParallelMin is the length from which a sort starts a job. The caller alone
	// takes 1.4 times as long there.
	ParallelMin = 1 << 15
	// forkMin is the length below which a part is not worth a task. With 512, a
	// million numbers take 1.14 times as long.
	forkMin = 1 << 12
	// pivotSample is the sample for the pivot of a longer part. With the nine items
	// of a short one, 16 distinct values take 1.2 times as long.
	pivotSample = 64
	// passMax bounds what one call partitions, as Go cannot preempt assembly.
	passMax = 1 << 23

	// countMax is the most values whose counters stay in a core's own cache. Without
	// counting, a million bytes take 11 times as long, and int16s 2.6 times.
	countMax = 1 << 16

	// mergedRuns is the most long runs that are merged instead of sorted afresh. Two
	// take 0.6 of the portable sort's time, but eight take 1.8. Beside the vector sort,
	// merging pays only for 64-bit integers, in a job: 10 million take 0.78 of the time.
	mergedRuns = 2

	// The scratch space of a short sort is on the stack, where it is cleared on every
	// call. Without the smaller size, 100 int16s take 1.6 times as long.
	smallScratch = 256
	largeScratch = 4096

	// repeatShare is how rare a repeated value may be for a short portable sort to take
	// it out: one item in this many. Without that, 1,000 numbers of two values take
	// six times as long as in package slices.
	repeatShare = 6

	// insertByKeyMax is the most items that are sorted by key with no allocation.
	// Without that insertion sort, 10 pairs take 3.5 times as long and 32 take 1.2.
	insertByKeyMax = 32
	// tailShare bounds a tail that is sorted by key apart, and merged: one item in this
	// many. Without that, 1,000 pairs with a random tail take 4.4 times as long.
	tailShare = 16
	// keyBlocks bounds the seams that are checked after the keys are computed.
	keyBlocks = 2048
)
