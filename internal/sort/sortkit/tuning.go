package sortkit

import "time"

// The figures here and in the other kernels' tuning.go are ratios of interleaved
// runs, on two workers of an AMD EPYC with AVX-512. "Portable" is with the vector
// sort turned off. A constant without a figure bounds memory, delay or the worst case.

// How work is cut up.
const (
	// A block is large enough to repay a fork, and small enough to be counted in 16 bits.
	minBlock = 1 << 12
	maxBlock = 1 << 15
	// blocksWanted keeps a short range parallel. With 1, a stable sort of 40,000
	// pairs takes 1.3 times as long.
	blocksWanted = 16
	// maxBand is the most blocks that one task of Distribute copies back, and
	// minColumns the fewest buckets that one sums: a few cache lines.
	maxBand    = 8
	minColumns = 32
	// piecesPerWorker lets the others make up for a worker that starts late. With 1,
	// 300,000 sorted numbers take 1.15 times as long.
	piecesPerWorker = 4
	// maxPieces bounds the serial work of summing up the pieces' results.
	maxPieces = 1024
	// maxPiece bounds the time in a copy or in assembly, where Go cannot preempt
	// and so every collection waits.
	maxPiece = 1 << 21
	// Lopsided is how many times smaller than its range a side is in a bad split.
	Lopsided = 16
)

// Splitting by a sample.
const (
	// Oversampling is the number of elements sampled for each splitter. 2 and 8 are
	// within 5% on words, but with fewer, more buckets overflow and are split again.
	Oversampling = 4
	// maxSplitLevels allows 1,024 buckets. With 128, a stable sort of 2 million
	// pairs takes 1.3 times as long.
	maxSplitLevels = 10
	// Batch is the number of keys to load before searching for any of them: enough
	// for the loads to overlap, and few enough to stay on the stack.
	Batch = 256
)

// RadixSort.
const (
	// InsertionMax is the most integers left to insertion. With 3, the portable sort
	// of 12 takes twice as long. It is one less than a power of two,
	// so that an OR of lengths can be compared with it.
	InsertionMax = 31
	// RadixBuckets is the most counters of a pass, which stay in the nearest cache.
	RadixBuckets = 1 << 12
)

// unclearedMin is the size in bytes from which [Uncleared] skips clearing. Without
// that, SortByKey of a million pairs takes 1.06 times as long, and more on more
// workers. The allocator gives anything this large pages of its own, so it is aligned.
const unclearedMin = 1 << 16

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
