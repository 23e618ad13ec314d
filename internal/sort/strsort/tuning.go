package strsort

const (
	keyBlock              = 1 << 15
	sampleBlock           = 256
	ParallelMin           = 1 << 14
	radixMin              = 1 << 9
	insertionMax          = 16
	maxRounds             = 6
	groupMin              = 8
	compareMax            = 3
	cacheLine             = 64
	fullPatience patience = 12
)
