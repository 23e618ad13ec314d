package cmpsort

// sortkit's tuning.go says how the figures were taken.
const (
	// A shorter unstable sort is left to package slices, so that no input is slower
	// than there. With 256, a computed key takes 1.1 times as long, although a field
	// would take 0.3.
	unstableMin = 1 << 11
	// costlyBlock is one task's share of a short slice whose comparator is costly.
	// Without it, such a median of 3,000 takes 1.6 times as long.
	costlyBlock = 32

	// maxFields bounds the fields that a guide is guessed from, and maxLeads its leads.
	maxFields = 24
	maxLeads  = 3
	// leadsMin is the shortest range that is searched for leads, and also the largest
	// sample for that. Without them, records by one of 16 keys and then by name take
	// 1.6 times as long.
	leadsMin = 1 << 10
	// fewValuesMax is the most distinct values in a sample for a guide's fewValues.
	// Without that mark, pairs of two or three values take 2.3 times as long.
	fewValuesMax = 3

	// inPlaceMax is the size in bytes of the largest element that is partitioned in
	// place. The sample sort takes 1.4 times as long on pairs and 2.3 on 128-byte
	// records, but moves each element fewer times.
	inPlaceMax = 128

	// bracketMin is the length from which a selection takes two pivots a round. With
	// two at any length, the median of 300 takes 1.3 times as long.
	bracketMin = 512
	// TopBytes is the size of the largest result that TopK of a short slice keeps sorted
	// as it goes. Without that, the first 10 of 1,000 take 5 times as long.
	TopBytes = 2048
)
