// Package executor runs tasks on a bounded number of places, behind a bounded
// queue. It is the whole of a blocking pool, and the part of a compute pool that
// runs Async jobs and continuations. Below it, package outcome is the state of
// futures, lifetime is the cancellation behind a task's context, stream is the engine of
// the streams on both kinds of pool, and ledger records the items of a batch that keeps
// going. The glossary in docs/internals.md defines the words.
//
// The group may import the standard library, golang.org/x/sys and internal/sched.
//
// A place is a count, not a goroutine. A task is given a place under the lock,
// which makes the bounds exact. A worker is found for it afterwards, so a burst
// of short tasks is served by the few workers that are already awake.
//
//	in line ───▶ queued ───▶ ready ───▶ running
//	(the queue   (has no     (has a place,
//	is full)     place)      but no worker)
//
// admit.go takes a task in, queue.go says which starts next, dispatch.go gives it a
// place, worker.go finds it a goroutine and run.go runs it. wait.go, lend.go and
// resume.go let a task that waits share its place, and cycle.go and keywait.go break
// cycles of waits. shutdown.go has the protocol for closing. inbox.go, series.go and
// lease.go are short cuts for bursts, which change nothing that a caller can see.
package executor
