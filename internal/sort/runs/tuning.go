package runs

// sortkit's tuning.go says how the figures were taken.

// Finding and merging runs.
const (
	// Block is the most elements that one task scans or merges, which takes some tens
	// of microseconds.
	Block = 1 << 14
	// minRun is the shortest run that is kept. With 4, 10,000 random pairs take 1.2
	// times as long; with 48, as many that are 99% one value take 1.6.
	minRun = 24
	// skipShare bounds how much of a run is missed after an unsorted range: one element
	// for so many of that range. Without skipping, random pairs take 1.07 times as long.
	skipShare = 8
	// streak is the number of elements in a row from one side after which a merge
	// searches for the last of them. Without searching, almost sorted pairs
	// take 2.6 times as long.
	streak = 8
	// blocksPerMerge is how many times longer a merge sort's merging tasks are than its
	// sorting ones. With 1, 1,000 pairs by a costly comparator take 1.07 times as long.
	blocksPerMerge = 4
	// Runs are ignored unless they cover one element in orderedShare. Otherwise a stable
	// sort of pairs that are 95% one value takes 1.3 to 1.5 times as long.
	orderedShare = 2
	// InsertionMax is the longest range that is sorted by insertion with a comparator.
	// With 1, a stable sort by a computed key takes 1.2 times as long.
	InsertionMax = 12
)

// Mend gives up when the strays exceed mendSlack and one in mendShare of the items seen.
// With a share of 24, 3,000 pairs that are 95% one value take 4 times as long; with 6,
// 300 almost sorted take 1.6 by key. With no slack those 3,000 take 2.4 times as long;
// with 16, 40 pairs of two values take 1.8 by key.
const (
	mendShare = 12
	mendSlack = 4
)

// A value is set aside if it is so many of a sortkit.FuncSample. Without that, strings
// or pairs that are 99% one value take 3 to 5 times as long.
const (
	commonByNature = 6  // with 12, strings of two values take 2.6 times as long
	commonByFunc   = 12 // with 8, pairs of two values take 1.9 times as long
)

// Numbers.
const (
	// sampleMin is the length from which the order is guessed from a sample. With
	// 128, 200 random numbers take 1.4 times as long.
	sampleMin = 512
	// commonNumbers is how many of a sortkit.NumberSample a value must be to be set
	// aside. Without that, numbers that are 95% one value take 2 to 3 times as long.
	commonNumbers = 48
	// tailShare bounds a tail that is merged in unsorted, an item at a time: one in this many, of
	// at most sampleMin. If it is sorted first, 200 numbers with a tail of two take 1.6 times as long.
	tailShare = 64
	// leap is how many items a search for a stray's position passes in one step. Without
	// leaps, almost sorted numbers take 1.25 times as long.
	leap = 16
	// StrayShare bounds the strays that are sorted apart and merged in: one item in
	// this many. Without that, a million almost sorted numbers take 4.8 times as long,
	// and 1,000 pairs with a random tail take 4.4 by key.
	StrayShare = 6
)
