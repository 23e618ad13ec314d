package graph

// This file holds every number that tunes the package. Times were measured on two
// cores of an AMD EPYC, and "simulated" figures by make simulate.
const (
	// maxNeeds is the most needs that one counter counts; see [builder.relay]. With no limit,
	// a fan of 100,000 reaches 12 of 192 simulated cores; with any from 16 to 255, over 120.
	maxNeeds = 64
	// maxWave is the most dependents that one task visits. 1,024 is within 2% of it.
	maxWave = 16
	// A Memo has 2^shardBits locks. With one, two workers take 1.7 times as long to fill it.
	shardBits = 6
	// mostPolls is how often a Get looks at a running key before it sleeps: for
	// some microseconds, which is what sleeping would cost. With none, a loop over a grid
	// takes over a third longer.
	mostPolls = 4096
)
