package strsort

// sortkit's tuning.go says how the figures were taken.
const (
	// ParallelMin is the length from which a sort starts a job. The caller alone
	// takes 1.7 times as long there.
	ParallelMin = 1 << 14
	// Shorter slices are left to package slices, so that no input is slower than
	// there. With 32, 64 strings of two values take 1.1 times as long, although
	// random words would take 0.25.
	radixMin = 1 << 9
	// sampleBlock is the most strings of a sample that one task sorts.
	sampleBlock = 256
	// maxRounds is the most keys of a string that one split looks up, and groupMin the
	// sampled strings that must share a key for the next to be looked up. With one
	// round, paths take 1.15 times as long.
	maxRounds = 6
	groupMin  = 8
	// fullPatience is what a sort starts with.
	fullPatience patience = 12
	// cacheLine is how far ahead a leaf touches each string.
	cacheLine = 64
	// keyBlock is the number of keys that one goroutine allocates at a time.
	keyBlock = 1 << 15
)
