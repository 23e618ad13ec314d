//go:build race

package race

// Enabled is true under -race.
const Enabled = true

// Slowdown is about how many times slower atomic operations are in this build.
const Slowdown = 32
