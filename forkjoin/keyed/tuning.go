package keyed

import "time"

// This file holds every number that tunes the package. Times were measured on two
// cores of an AMD EPYC, and "simulated" figures by make simulate.

// Every block pays again for each of its keys, so blocks are few and long: the more
// of them there are, the longer each must be. With 10⁴ keys, the 64 blocks that fill 64
// simulated cores make 10⁷ rows half as slow again as with 10 keys, and a million rows
// take a quarter longer in 16 blocks than in 8.
const (
	shortBlock, fewBlocks   = 1 << 15, 8
	usualBlock, usualBlocks = 1 << 16, 64
	longBlock, mostBlocks   = 1 << 18, 1024
)

// These sizes keep each step's memory in a core's own cache, of 1 MB here. The figures
// are for Reduce of 10⁷ rows with millions of keys, unless they name others.
const (
	// chunk is how many rows pass through a table together, and so how many a worker
	// combines before it notices another's panic. 64 takes 4% longer, and more gains nothing.
	chunk = 256
	// A block turns to raw summaries if it has trialKeys keys after fewer than trialRows
	// rows. Never to do so takes 40% longer. With a quarter of each, 10⁴ keys take 2.4 times
	// as long, and with 18,000 trialRows, 50,000 keys take a tenth longer or more.
	trialKeys, trialRows = 1 << 14, 5 << 12
	// rawRows is the most rows that are read before any is used. A quarter of it takes 22% longer.
	rawRows = 1 << 15
	// A part is to have about partRows entries; four times as many take 18% longer.
	// There are at least partsPerWorker for each worker; with one, 100,000 keys take twice as long.
	// The most, 2^mostPartBits, is a limit on the memory of a summary's index.
	partRows, partsPerWorker, mostPartBits = 1 << 15, 4, 12
)

// A key that is not in its home costs a mispredicted branch at every look-up.
const (
	// A table has slotsPerKey slots a key, and on a long input at least fewestSlots. With 2
	// slots a key, Reduce over scattered keys takes a fifth longer. With no fewestSlots,
	// 100 such keys take a tenth longer.
	slotsPerKey, fewestSlots = 4, 1 << 13
	// fewestKeys is the room of a new table. With 64, 100 rows of 10 keys take 40% longer.
	fewestKeys = 16
	// A table tries up to mostMultipliers, each until it has displaced twice as many
	// keys as chance would, and fewDisplaced more. With only the first, Reduce and Match
	// over multiples of 2¹⁶ take twice as long. With no fewDisplaced, a count of 70,000 keys takes 5% longer.
	mostMultipliers, fewDisplaced = 8, 16
)

// These decide when rows are slow enough to be shared out within a block; see [whileQuick].
// That takes 100,000 rows of 1 µs, which are two blocks, to 57 of 64 simulated cores.
const (
	// A range is slow if it takes longer than slowRow a row, and allowedDelay more for an
	// interrupt or a growing table. A row takes 2 to 30 ns in the tables.
	slowRow, allowedDelay = 100 * time.Nanosecond, 10 * time.Microsecond
	// Ranges grow from one row by a factor of rangeGrowth, until about clockReads of them cover
	// the input. To read the clock for every chunk costs Distinct a tenth of its time, and
	// with a factor of 2, 100 rows take 14% longer.
	rangeGrowth, clockReads = 16, 2048
	// shortMatch is the most quick rows that Match keeps on one worker. In parallel,
	// 1,000 take half as long again, and 10 three times as long.
	shortMatch = 4096
)
