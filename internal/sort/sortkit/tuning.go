package sortkit

import "time"

// The figures here and in the other kernels' tuning.go are ratios of interleaved
// runs, on two workers of an AMD EPYC with AVX-512. "Portable" is with the vector
// sort turned off. A constant without a figure bounds memory, delay or the worst case.

// How work is cut up.
const (
	// ParallelMin is the length from which a sort of strings or by a comparator starts
	// a job. At twice that, the caller alone takes 1.5 to 1.8 times as long.
	ParallelMin = MaxWords
	// MinBlock is the fewest elements that repay a fork. With 512, a million numbers
	// take 1.14 times as long.
	MinBlock = 1 << 12
	// maxBlock is the most that can be counted in 16 bits.
	maxBlock = 1 << 15
	// blocksWanted keeps a short range parallel. With 1, a stable sort of 40,000
	// pairs takes 1.1 to 1.3 times as long.
	blocksWanted = 16
	// piecesPerWorker lets the others make up for a worker that starts late. With 1,
	// 300,000 sorted numbers take 1.15 times as long.
	piecesPerWorker = 4
	// aloneShare is how much of a worker's share of the input it partitions alone.
	// With all of it, 100,000 numbers take 1.15 times as long.
	aloneShare = 0.75
	// maxPiece bounds the elements of one copy, and passBytes what one worker
	// partitions at once. Go can preempt neither a copy nor assembly, so every
	// collection waits for them.
	maxPiece  = 1 << 21
	passBytes = 1 << 26
)

// Working memory.
const (
	// Batch is how many elements a short step handles, with its tables on the stack.
	// Without a table this small beside that of InCache, 100 int16s take 1.6 times as long.
	Batch = 256
	// InCache is how many numbers or counters stay in the nearest cache, and so bounds
	// the largest tables on the stack.
	InCache = 1 << 12
	// unclearedMin is the size in bytes from which [Uncleared] skips clearing. Without
	// that, SortByKey of a million pairs takes 1.06 times as long, and more on more
	// workers. The allocator gives anything this large pages of its own, so it is aligned.
	unclearedMin = 1 << 16
)

// Samples and splits.
const (
	// NumberSample is the size of a sample of numbers. With pivots from nine, 16
	// distinct values take 1.2 times as long.
	NumberSample = 64
	// FuncSample is the size of one that a comparator must sort. Without the guide
	// that it gives, a stable sort of 300 pairs takes 5.9 times as long.
	FuncSample = 16
	// Oversampling is the number of elements sampled for each splitter. 2 and 8 are
	// within 5% on words, but with fewer, more buckets overflow and are split again.
	Oversampling = 4
	// maxSplitLevels allows 1,024 buckets. With 128, a stable sort of 2 million
	// pairs takes 1.3 times as long.
	maxSplitLevels = 10
	// pivotDeviations is how far past its rank a selection aims, in standard deviations
	// of the sample. With 0, the median of 10,000 numbers takes 1.2 times as long.
	pivotDeviations = 1.75
	// Lopsided is how many times smaller than its range a side is in a bad split.
	Lopsided = 16
	// InsertionMax is the most numbers left to insertion. With 3, the portable sort
	// of 12 takes twice as long. It is one less than a power of two,
	// so that an OR of lengths can be compared with it.
	InsertionMax = 31
)

// Timing the user's function.
const (
	// TimedMin is the length from which a sort times a few calls, in case they are so
	// costly that even a short slice repays a job. Without that, 1,000 pairs by a
	// costly comparator take 7.8 times as long.
	TimedMin = 64
	// TimedCalls is the number of calls that are timed at once.
	TimedCalls = 8

	costlyCall = 25 * time.Nanosecond  // a quicker one is lost in the cost of reading the clock
	costlyJob  = 60 * time.Microsecond // a few times what it takes to wake a helper
)
