package executor

import (
	"context"
	"runtime"
	"slices"
)

// The shutdown protocol. Each step happens under the lock that admission takes,
// so a submission falls wholly before it or wholly after.
//
//  1. Close moves to draining. Idle workers are told to end, and busy ones end
//     when they find no task. Outsiders who stand in line are sent away.
//  2. While draining, only work that follows from accepted work is taken: a
//     submission whose context comes from a running task of this executor or of
//     its family, and a continuation that such a task added, or anyone before step 1.
//     A compute pool runs other submissions on their submitters, or in its annex
//     if they have none, and the steps below take no notice of those.
//  3. The executor is quiet when no place is taken, and no worker, no submitter
//     running a task and no errand is left. A task that waits for a place implies
//     one of these, and each goroutine delivers its last task's end before it
//     leaves, so by then every future is complete.
//  4. Drain waits for quiet and, in the same critical section, moves to stopped,
//     in which nothing is taken. A family is stopped only when all its members
//     are quiet at once, because a task of one may yet submit to another.
//  5. Abort moves to stopped at once. It empties the queue, hands those tasks to
//     its caller and cancels every task that has a place. It waits for nothing.
//  6. A pool's Shutdown is Drain and, if the context ends first, Abort. Called
//     with the context of a running task, Drain does step 1 alone, since step 3
//     would wait for the caller.
//
// The phase only moves forward, so any step may be repeated or raced.
type phase uint8

const (
	open phase = iota
	draining
	stopped
)

// Close stops intake, and does not wait.
func (e *Executor) Close() {
	for _, e := range e.parts() {
		e.lock()
		if e.phase == open {
			e.advance(draining)
		}
		e.unlock()
	}
}

// advance moves to a later phase, and sends away the submitters in line that it would not take.
func (e *Executor) advance(to phase) {
	e.phase = to
	e.closed.Store(true)
	e.retire(func(*worker) bool { return true })
	if e.reaper != nil {
		e.reaper.Stop()
	}
	for t := range e.tasks[lined].All() {
		a, acquires := t.work.(*acquisition)
		if !acquires && !t.hasSubmitterInLine() || e.takesLate(t, ByPolicy) {
			continue
		}
		e.leave(t)
		e.queue.remove(t)
		if t.state, t.flow = fresh, nil; acquires {
			e.counts.Rejected++
			a.Finish(End{Err: ErrClosed})
		}
	}
	if to == draining {
		e.dispatch()
	}
}

// takesLate reports whether a closed executor takes t.
func (e *Executor) takesLate(t *Task, mode Mode) bool {
	if e.config.compute && (mode == Timer || mode == Continuation) {
		return true // these have no caller to run on
	}
	return e.phase == draining && (mode == Continuation || t.parent.Load().orAncestor(e.isKin))
}

// isKin reports whether t is one that a shutdown of e waits for.
func (e *Executor) isKin(t *Task) bool {
	return !t.outsider && (t.exec == e || e.family != nil && t.exec.family == e.family)
}

func (e *Executor) quiet() bool { return len(e.runners)+e.errands+e.active+e.inPlace == 0 }

// noteIfQuiet follows anything that may have made e quiet.
func (e *Executor) noteIfQuiet() {
	if !e.quiet() {
		return
	}
	e.callbacks.stop()
	if e.drainers != nil {
		close(e.drainers)
		e.drainers = nil
	}
}

func (e *Executor) endErrand() {
	e.mu.Lock()
	e.errands--
	e.noteIfQuiet()
	e.unlock()
}

// Drain closes e and waits until it is quiet, or ctx ends.
func (e *Executor) Drain(ctx context.Context) error {
	return drain(ctx, []*Executor{e}, func(t *Task) bool { return t.exec == e && !t.outsider })
}

// drain closes the executors, waits until all are quiet at once, and stops them.
// waitsFor tells which tasks that would wait for.
func drain(ctx context.Context, members []*Executor, waitsFor func(*Task) bool) error {
	for _, e := range members {
		e.Close()
	}
	if Behind(ctx, waitsFor) {
		return ErrSelfWait
	}
	for {
		quiet, busy := stopIfQuiet(members)
		if quiet == nil {
			return nil
		}
		switch {
		case ctx.Err() == nil:
			select {
			case <-quiet:
			case <-ctx.Done():
			}
		case busy:
			return ContextError(ctx)
		default:
			// Only workers on their way out are left, which is no reason to fail.
			runtime.Gosched()
		}
	}
}

// stopIfQuiet returns nil if it stopped the executors, and otherwise a channel
// to wait on before asking again. Only here are several locks held, and always
// in the family's order.
func stopIfQuiet(members []*Executor) (quiet <-chan struct{}, busy bool) {
	for _, e := range members {
		e.lock()
		defer e.unlock()
		if !e.quiet() {
			if e.drainers == nil {
				e.drainers = make(chan struct{})
			}
			quiet = e.drainers
			busy = busy || e.active+e.inPlace+e.errands > 0
		}
	}
	if quiet == nil {
		for _, e := range members {
			e.advance(stopped)
			e.drained = true
		}
	}
	return quiet, busy
}

// Abort stops e, cancels the tasks that have a place and returns the accepted ones that have not.
func (e *Executor) Abort() (unstarted []Unstarted) {
	e.lock()
	e.advance(stopped)
	placed, waiting := e.placedTasks(), e.waitingTasks()
	if t := e.gated; t != nil && !t.isAcquisition() {
		unstarted, e.gated = append(unstarted, t.handBack()), nil
	}
	var handedBack, failed []*Task
	for _, t := range waiting {
		switch accepted := e.withdraw(t); {
		case !accepted:
			e.counts.Rejected++
			failed = append(failed, t)
		case t.isAcquisition(): // it has no function to hand back
			e.counts.Expired++
			failed = append(failed, t)
		default:
			e.counts.HandedBack++
			handedBack, unstarted = append(handedBack, t), append(unstarted, t.handBack())
		}
	}
	e.dispatch()
	e.errands++
	e.unlock()
	defer e.endErrand()

	for _, t := range placed {
		t.openLifetime().Cancel(ErrClosed)
	}
	for i, t := range slices.Concat(handedBack, failed) {
		t.Discard()
		t.deliver(End{Err: ErrClosed, Reported: i < len(handedBack)})
	}
	for _, t := range handedBack {
		e.tellUnstarted(t, ErrClosed, false)
	}
	return unstarted
}

// placedTasks returns the tasks that are ready or running, or wait for the rate limit.
func (e *Executor) placedTasks() []*Task {
	tasks := append(slices.Collect(e.tasks[ready].All()), e.gated)
	for w := range e.runners {
		tasks = append(tasks, w.task)
	}
	return slices.DeleteFunc(tasks, func(t *Task) bool { return t == nil })
}

// waitingTasks returns the tasks that wait for a place, in the order of their submission.
func (e *Executor) waitingTasks() (tasks []*Task) {
	for s := lined; s.waitsForPlace(); s++ {
		tasks = slices.AppendSeq(tasks, e.tasks[s].All())
	}
	slices.SortFunc(tasks, func(a, b *Task) int { return int(int32(a.number - b.number)) })
	return tasks
}

func (t *Task) handBack() Unstarted {
	return Unstarted{t.exec.Name(), t.Label(), context.WithoutCancel(t.values), t.call}
}

// Unstarted is a task that Abort took out of a queue. Package blocking declares
// and documents the same type.
type Unstarted = struct {
	Pool, Label string
	Context     context.Context
	Run         func(context.Context) error
}

// Family is a set of executors whose tasks call each other, and which shut down as one.
type Family struct{ members []*Executor }

// NewFamily joins the executors of pools that have had no task yet.
func NewFamily(pools ...*Executor) *Family {
	f := new(Family)
	for _, pool := range pools {
		f.members = append(f.members, pool.parts()...)
	}
	for _, e := range f.members {
		e.family = f
		if e.config.compute {
			e.annex = New(e.config)
			e.annex.reporter = e
			e.annex.Close()
		}
	}
	return f
}

// Drain is Executor.Drain for all the members together.
func (f *Family) Drain(ctx context.Context) error { return drain(ctx, f.members, f.members[0].isKin) }

// Abort is Executor.Abort for each member.
func (f *Family) Abort() (unstarted []Unstarted) {
	for _, e := range f.members {
		unstarted = append(unstarted, e.Abort()...)
	}
	return unstarted
}
