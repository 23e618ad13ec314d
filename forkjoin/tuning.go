package forkjoin

import "time"

// These numbers tune what this package adds to the scheduler. Times were
// measured on two cores of an AMD EPYC.
const (
	// filterBlock is about how many elements Filter copies at a time. With 256, it takes up to 13% longer.
	filterBlock = 1 << 14

	// Collect's buffers have from firstBuffer to largeBuffer bytes. With a sixteenth of the
	// first, it takes up to 15% longer, and with a sixteenth of the second up to 60%.
	firstBuffer, largeBuffer = 256, 1 << 18
	// Results that fit in smallBuffer bytes are moved to the next buffer, which may then hold
	// them all. Without that, 100 results take 25% longer.
	smallBuffer = 1 << 12
	// A buffer has room for at most bufferGrowth times the results so far. With 2, short loops take 15% longer.
	bufferGrowth = 32
	// It has roomMargin times the room that is likely to be needed. With 1, short loops take up to 20% longer.
	roomMargin = 1.125
)

// streamTask is how long a worker maps before it ends its task, which is when the
// scheduler can give the worker's place to another job. With a task for each run, items of
// 1 µs take a tenth longer, and ten times as long a task gains nothing.
const streamTask = 500 * time.Microsecond
