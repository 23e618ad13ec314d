package numsort

// sortkit's tuning.go says how the figures were taken.
const (
	// ParallelMin is the length from which a sort starts a job. The caller alone
	// takes 1.4 times as long there.
	ParallelMin = 1 << 15
	// SelectParallelMin is the same for a selection. With ParallelMin, the median of
	// 100,000 takes 1.85 times as long.
	SelectParallelMin = 1 << 17

	// countMax is the most values whose counters stay in a core's own cache. Without
	// counting, a million bytes take 11 times as long, and int16s 2.6 times.
	countMax = 1 << 16
	// fillByHand is how many copies of a value are written before they are doubled.
	// With 1, numbers of a narrow range take 1.1 times as long; with 32, bytes take 1.15.
	fillByHand = 16

	// mergedRuns is the most long runs that are merged instead of sorted afresh. Two
	// take 0.6 of the portable sort's time, but eight take 1.8. Beside the vector sort,
	// merging pays only for 64-bit integers, in a job: 10 million take 0.78 of the time.
	mergedRuns = 2

	// repeatShare is how rare a repeated value may be for a short portable sort to take
	// it out: one item in this many. Without that, 1,000 numbers of two values take
	// 3.4 times as long.
	repeatShare = 6

	// keyBlocks is how many blocks of keys there are to share out. It bounds the seams
	// that are checked afterwards.
	keyBlocks = 2048
)
