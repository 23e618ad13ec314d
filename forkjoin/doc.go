// Package forkjoin runs recursive algorithms, loops and sorts in parallel, with
// no cutoffs to tune and no pool to deadlock.
//
// Loops and sorts need no set-up, and may be called from any goroutine: see
// [For], [Map], [Reduce], [ForEach], [Stream] and [Sort].
//
// A recursion starts with [Invoke] or [Run], which pass it a [Worker], and forks
// with [Join], [JoinAll], [Do], [Range] or [Scope]. The first two cost little more
// than their calls, so fork at every level.
//
// The caller works on its own job, and no call returns while one of its tasks
// still runs. A panic in a task is raised in the caller as a [*PanicError], and
// runtime.Goexit in a task ends the caller too.
package forkjoin
