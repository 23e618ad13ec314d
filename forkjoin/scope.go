package forkjoin

import (
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
)

// Group holds the tasks of a [Scope].
type Group struct{ _ sched.Group }

func (g *Group) core() *sched.Group { return (*sched.Group)(unsafe.Pointer(g)) }

// Scope runs body, and waits for every task that it or those tasks add to the
// group. It returns the first error of any of them, or the job's if the job has
// failed or been cancelled. After an error, tasks that have not started are
// dropped. The error ends this scope alone; return it to fail the job.
func Scope(w *Worker, body func(*Worker, *Group) error) error {
	return sched.Scope(w.core(), func(g *sched.Group) error { return body(w, (*Group)(unsafe.Pointer(g))) })
}

// Go adds a task to the group and returns without running it. w is the calling
// task's Worker. A worker runs its own newest task first, so a search goes depth
// first. Go panics if the group's Scope has returned.
func (g *Group) Go(w *Worker, f func(*Worker) error) { g.core().Go(w.core(), spawned(f)) }

// Stop drops the tasks that have not started, without an error.
func (g *Group) Stop() { g.core().Stop() }

// Stopped reports whether the group was stopped or has failed, or its job has.
// A long task should ask.
func (g *Group) Stopped() bool { return g.core().Stopped() }

type spawned func(*Worker) error

func (f spawned) Run(w *sched.Worker) error { return f(public(w)) }
