//go:build !race

// Package race says whether the race detector is built in.
package race

// Enabled is true under -race.
const Enabled = false

// Slowdown is about how many times slower atomic operations are in this build.
const Slowdown = 1
