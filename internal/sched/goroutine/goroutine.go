// Package goroutine tells goroutines apart, so that a Worker can refuse a second one.
package goroutine

// Current returns a number that no other running goroutine has: the address of
// the runtime's record of the caller, which Go's assembler calls g. The record
// does not move, and nothing is read from it.
func Current() uintptr
