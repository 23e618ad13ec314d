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
// admit.go takes a task in, line.go has it wait for room, queue.go says which starts next,
// dispatch.go gives it a place, worker.go finds it a goroutine and run.go runs it.
// withdraw.go ends one that never starts, and shutdown.go has the protocol for closing.
//
// A task that waits (wait.go) shares its place (place.go): lend.go says who gets it, and
// resume.go how the task gets back to work. subtask.go slows down a task that floods its own
// pool. cycle.go and keywait.go break cycles of waits.
//
// inbox.go, series.go and lease.go are short cuts for bursts, which change nothing that a
// caller can see. tuning.go says what each short cut is worth.
package executor
