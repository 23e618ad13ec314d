// Package stress has only tests. They run random programs that mix every
// construct of forkjoin with both pools, futures, failures and shutdown.
//
// With STRESS_TIME set to a duration they run for that long on fresh seeds,
// beside a busy goroutine and forced collections. STRESS_SEED then repeats one seed.
package stress
