package graph

// This file holds every number that tunes the package. Times were measured on two
// cores of an AMD EPYC, and "simulated" figures by make simulate.
const (
	// maxNeeds is the most needs that one counter counts; see [builder.relay].
	maxNeeds = 64
	// maxWave is the most dependents that one task visits. 1,024 is within 2% of it.
	maxWave = 16
	// A Memo has 2^shardBits locks, so that few of its writers meet at one.
	shardBits = 6
	// patientPolls is how often a Get looks at a running key before it sleeps: for
	// some microseconds, which is what sleeping would cost. With none, a loop over a grid
	// takes over a third longer.
	patientPolls = 4096
)
