// Package stress has only tests. They run random programs that mix every
// construct of forkjoin with both pools, futures, failures and shutdown, and
// random services whose pools are kept full, with bounds on goroutines and memory.
//
// With STRESS_TIME set to a duration the programs run for that long on fresh seeds,
// beside a busy goroutine and forced collections. STRESS_SEED then repeats one seed.
// RAPID_SEED=0 and RAPID_CHECKS do the like for the services.
package stress
