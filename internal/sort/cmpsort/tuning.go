package cmpsort

const (
	ParallelMin       = 1 << 13
	unstableMin       = 1 << 11
	stableMin         = 1 << 8
	costlyBlock       = 32
	sampleBlock       = 256
	guessMin          = 96
	guessSample       = 12
	leadsMin          = 1 << 10
	leadsSample       = 1 << 10
	maxLeads          = 3
	maxFields         = 24
	inPlaceMax        = 32
	quickLeaf         = 1 << 13
	pivotSample       = 32
	lopsided          = 16
	serialPassMax     = 1 << 22
)
