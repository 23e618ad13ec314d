package numsort

const (
	keyBlocks             = 2048
	mergedRuns            = 12
	mergeMinBesideVectors = 1 << 21
	ParallelMin           = 1 << 15
	tiny                  = 8
	forkMin               = 1 << 12
	passMax               = 1 << 23
	lopsided              = 16
	countMax              = 1 << 16
	countMinBesideVectors = 1 << 18
	smallScratch          = 256
	largeScratch          = 4096
	insertByKeyMax        = 32
	tailShare             = 16
)
