// Package sched is the work-stealing scheduler behind forkjoin.
//
// A [Pool] is a count of places. Each job runs on its caller, and starts helper
// goroutines while it has waiting work and can get a place. docs/internals.md
// defines these words, and argues why no task and no wake-up is lost.
//
// Below it are the deque's core (chaselev), a linked list (chain), the trace recorder
// (trace), and the shim through which it reaches atomics, locks, timers and goroutines.
// None of them imports any other part of Magpie, except that the shim reaches
// internal/check under a build tag.
package sched
