// Package shim is the one door through which deque and sched reach atomics,
// locks, goroutines and the clock. In a normal build its types are aliases of
// the standard ones. Under the explore tag each operation becomes a point at
// which package explore may switch threads.
package shim
