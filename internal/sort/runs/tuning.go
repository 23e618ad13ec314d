package runs

// sortkit's tuning.go says how the figures were taken.

// Finding and merging runs.
const (
	// MergeBlock is the most elements that one task of a merge writes, and scanBlock
	// the most that one searches. Each takes some tens of microseconds.
	MergeBlock = 1 << 14
	scanBlock  = 1 << 14
	// forkMin is the length below which runs are merged in one task. Without it,
	// 100,000 almost sorted pairs take 1.07 times as long.
	forkMin = 1 << 13
	// minRun is the shortest run that is kept. With 4, 10,000 random pairs take 1.2
	// times as long; with 48, as many that are 99% one value take 1.6.
	minRun = 24
	// skipShare bounds how much of a run is missed after an unsorted range: one
	// element for so many of that range. Random input then takes O(log n) probes a block.
	skipShare = 8
	// streak is the number of elements in a row from one side after which a merge
	// searches for the end of the stretch. Without searching, almost sorted pairs
	// take 2.6 times as long.
	streak = 8
	// SmallMax is the longest range whose indexes are sorted on the stack.
	SmallMax = 256
	// insertionMax is the longest range of a merge sort that is sorted by insertion.
	// With 1, a stable sort by a computed key takes 1.2 times as long.
	insertionMax = 12
)

// Setting a common value aside. Without that, strings or pairs that are 99% one
// value take 3 to 5 times as long, and numbers that are 95% take 2 to 4.
const (
	// commonMin is the length from which a sample of commonSample is looked at.
	commonMin    = 128
	commonSample = 16
	// A value is common if it is so many of the sample. Comparing strings is cheap:
	// with 12, those of two values take 2.6 times as long. A comparator is not: with
	// 8, pairs of two values take 1.9 times as long.
	commonByNature = 6
	commonByFunc   = 12
)

// Numbers.
const (
	// sampleMin is the length from which the order is guessed from so many samples.
	// With 128, 200 random numbers take 1.4 times as long.
	sampleMin = 512
	samples   = 64
	// fewRuns is the most runs in the sample of an input that has useful order.
	fewRuns = 12
	// tailShare bounds a tail that is inserted item by item: one in this many, of at
	// most sampleMin. Without that, 100 with a random tail take 2.2 times as long.
	tailShare = 64
	// strayShare bounds the strays: one item in this many. Merging the runs between
	// them instead takes 4.8 times as long on a million almost sorted numbers.
	strayShare = 6
	// stackMerge is the most numbers that are merged through a copy on the stack.
	stackMerge = 4096
	// cacheBlock is a number of items that fits in the nearest cache.
	cacheBlock = 1024
)
