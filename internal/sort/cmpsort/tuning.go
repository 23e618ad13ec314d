package cmpsort

// sortkit's tuning.go says how the figures were taken.
const (
	// ParallelMin is the length from which a sort starts a job. At twice that, the
	// caller alone takes 1.5 to 1.8 times as long.
	ParallelMin = 1 << 13
	// Shorter slices are left to package slices, so that no input is slower than
	// there. With 256 for the unstable sort, a computed key takes 1.1 times as long,
	// although a field would take 0.3.
	unstableMin = 1 << 11
	stableMin   = 1 << 8
	// unguidedLevels bounds the splitters that a comparator must search.
	unguidedLevels = 8

	// sampleBlock is the most elements of a sample that one task sorts, and
	// costlyBlock the most of a short slice whose comparator is costly.
	sampleBlock = 256
	costlyBlock = 32

	// guessMin is the shortest range for which a guide is guessed, from guessSample
	// elements and their first maxFields fields. Without a guide, a stable sort of
	// 300 pairs takes 5.9 times as long.
	guessMin    = 96
	guessSample = 12
	maxFields   = 24
	// fewValuesMax is the most distinct values in that sample for a guide's fewValues.
	// Without that mark, records of two or three values take 1.3 to 1.9 times as long.
	fewValuesMax = 3

	// leadsMin is the shortest range that is searched for leading fields, and also
	// the largest sample for that. Without them, records by one of 16 keys and then
	// by name take 1.6 times as long.
	leadsMin = 1 << 10
	maxLeads = 3

	// inPlaceMax is the size in bytes of the largest element that is partitioned in
	// place. The sample sort takes 1.4 times as long on pairs and 2.3 on 128-byte
	// records, but moves each element fewer times.
	inPlaceMax = 128
	// pivotSample is the sample for a pivot.
	pivotSample = 32
	// pieceBytes bounds what one task partitions to a few milliseconds.
	pieceBytes = 1 << 26
)
