// Package shim is the one door through which the compute paths reach atomics,
// locks, goroutines, timers and the clock. In a normal build its types are aliases
// of the standard ones. Under the explore tag each operation becomes a point at
// which package explore may switch threads, and under the simulate tag package
// simulate charges for it in virtual time.
//
// The compiler inlines an atomic's methods only in a package that imports
// sync/atomic, or imports one that has inlined them. So packages with hot paths
// import it too, under the blank name.
package shim
