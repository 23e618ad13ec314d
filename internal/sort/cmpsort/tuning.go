package cmpsort

import "github.com/magpie/magpie/internal/sort/sortkit"

// sortkit's tuning.go says how the figures were taken.
const (
	// A shorter unstable sort is left to package slices, so that no input is slower
	// than there. With 256, a computed key takes 1.1 times as long, although a field
	// would take 0.3.
	unstableMin = 1 << 11
	// costlyBlock is one task's share of a short slice whose comparator is costly.
	// Without it, such a median of 3,000 takes 1.6 times as long.
	costlyBlock = 32

	// maxFields bounds the fields that a guide is guessed from, maxArrayFields those
	// of one array, and maxLeads its leads.
	maxFields      = 24
	maxArrayFields = 4
	maxLeads       = 3
	// leadsMin is the shortest range that is searched for leads, and also the largest
	// sample for that. Without them, records by one of 16 keys and then by name take
	// 1.6 times as long.
	leadsMin = 1 << 10
	// leadsShare keeps that sample to one element in so many. With 4, 10,000 such records
	// take 1.13 times as long.
	leadsShare = 16
	// fewValuesMax is the most distinct values in a sample for a guide's fewValues.
	// Without that mark, pairs of two or three values take 2.3 times as long.
	fewValuesMax = 3

	// inPlaceMax is the size in bytes of the largest element that is partitioned in
	// place. The sample sort takes 1.4 times as long on pairs and 2.3 on 128-byte
	// records, but moves each element fewer times.
	inPlaceMax = 128

	// pivotReach is how far from the middle of its sample a quicksort looks for a step
	// between two keys. With 1, pairs of two or three values take twice as long.
	pivotReach = sortkit.NumberSample / 3

	// maxMisled is how many samples in a row may mislead a selection before it stops
	// trusting them. It bounds the worst case.
	maxMisled = 2
	// TopBytes is the size of the largest result that TopK of a short slice keeps sorted
	// as it goes. Without that, the first 10 of 1,000 take 5 times as long.
	TopBytes = 2048
	// TopDeviations is how far past rank k TopK sets its first bound, in standard deviations
	// of the sample. It makes a second pass rare, and so bounds the comparisons.
	TopDeviations = 3.0
)
