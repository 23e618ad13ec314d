package keyed

import "time"

// This file holds every number that tunes the package. Times were measured on two
// cores of an AMD EPYC, and "simulated" figures by make simulate.

// Every block pays again for each of its keys, so blocks are few and long: the more
// of them there are, the longer each must be. With 10⁴ keys in 10⁷ rows, the 64 blocks
// that fill 64 simulated cores make Reduce half as slow again as with 10 keys.
const (
	shortBlock, fewBlocks   = 1 << 15, 8
	usualBlock, usualBlocks = 1 << 16, 64
	longBlock, mostBlocks   = 1 << 18, 1024
)

// These sizes keep each step's memory in a core's own cache, of 1 MB here.
const (
	// batch is how many rows pass through a table together.
	batch = 256
	// A table that has trialKeys keys after fewer than trialRows rows is given up. With
	// 18,000 trialRows, Reduce over 50,000 keys takes a tenth longer or more.
	trialKeys, trialRows = 1 << 14, 5 << 12
	// rawRows is the most rows that are computed before any is used.
	rawRows = 1 << 15
	// A part is to have about partRows entries.
	partRows, mostPartBits = 1 << 15, 12
)

// A key that is not in its home costs a mispredicted branch at every look-up.
const (
	// A table has slotsPerKey slots a key, and on a long input at least fewestSlots.
	// With 2 slots a key, Reduce over scattered keys takes a fifth longer.
	slotsPerKey, fewestSlots = 4, 1 << 13
	// fewestKeys is the room of a new table.
	fewestKeys = 16
	// A table tries up to mostMultipliers, each until it has displaced twice as many
	// keys as chance would, and fewDisplaced more. With only the first, Reduce over
	// multiples of 2¹⁶ takes twice as long.
	mostMultipliers, fewDisplaced = 8, 16
)

// When rows are worth sharing out one by one.
const (
	// slowRow is far above the 2 to 30 ns that a row takes in the tables.
	slowRow = 100 * time.Nanosecond
	// Rows may fall behind that pace by firstCredit, and by up to mostCredit that earlier
	// ones have saved, so that an interrupt or a growing table does not count.
	firstCredit, mostCredit = 10 * time.Microsecond, 200 * time.Microsecond
	// clockReads is about how often the clock is read on a long input. A read for every
	// batch costs Distinct a tenth of its time.
	clockReads = 2048
	// shortMatch is the most quick rows that Match keeps on one worker. In parallel,
	// 1,000 take half as long again, and 10 three times as long.
	shortMatch = 4096
)
