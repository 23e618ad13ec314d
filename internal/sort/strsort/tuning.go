package strsort

// sortkit's tuning.go says how the figures were taken.
const (
	// Shorter slices are left to package slices, so that no input is slower than
	// there. With 32, 64 strings of two values take 1.1 times as long, although
	// random words would take 0.25.
	radixMin = 1 << 9
	// InsertionMax is the most items that are sorted by inserting their keys. With 12,
	// 13 of two values take twice as long, although 20 random ones would take 0.85.
	InsertionMax = 20
	// maxRounds is the most keys of a string that one split looks up. With one round,
	// paths take 1.15 times as long.
	maxRounds = 6
	// fullPatience is what a sort starts with.
	fullPatience patience = 12
	// cacheLine is how far ahead a leaf touches each string. With 0, URLs take 1.2
	// times as long.
	cacheLine = 64
)
