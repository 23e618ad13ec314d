package runs

const (
	commonByNature = 6
	commonByFunc   = 12
	SmallMax       = 256
	insertionMax   = 12
	MergeBlock     = 1 << 14
	scanBlock      = 1 << 14
	forkMin        = 1 << 13
	streak         = 8
	minRun         = 24
	sampleMin      = 512
	tailShare      = 64
	samples        = 64
	fewRuns        = 12
	strayShare     = 6
	cacheBlock     = 1024
	commonMin      = 128
	commonSample   = 16
)
