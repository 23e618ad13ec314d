package executor

import (
	"context"
	"sync/atomic"
)

// acquisition is a task that is run by the caller of Acquire, and ends at its release.
type acquisition struct {
	Detailed
	decided  chan struct{} // gets a value when err is set
	err      error         // nil if it has a place
	waiter   *Waiter       // of a caller that is a task of the same pool; it lasts until the release
	result   result
	released atomic.Bool
}

func (*acquisition) Run(context.Context) error { panic("executor: a worker took an acquisition") }

// Finish is called when the acquisition gets a place, or will get none.
func (a *acquisition) Finish(end End) {
	a.err = end.Err
	a.decided <- struct{}{}
}

// Acquire takes a place for the caller, as a task would. o may be nil.
func (e *Executor) Acquire(ctx context.Context, o *Options) (release func(), err error) {
	if o == nil && ctx.Err() == nil && !e.CountsTasks() {
		if release = e.takeParked(); release != nil {
			return release, nil
		}
		if nearest(ctx) == nil {
			return e.lease(ctx)
		}
	}
	a := &acquisition{decided: make(chan struct{}, 1)}
	a.Init(ctx, e, a, o)
	a.unwatched = !a.options.Timed
	t := &a.Task
	if err := e.Submit(ctx, t, Awaited); err != nil {
		return nil, err
	}
	if err := a.wait(ctx); err != nil {
		t.Discard()
		return nil, err
	}
	defer func() { // also if the rate limit panics
		if !a.result.Started {
			a.release()
		}
	}()
	if e.clearToStart(t, &a.result); !a.result.Started {
		return nil, a.result.Err
	}
	return a.release, nil
}

// wait returns once a has a place or has failed. A caller that is a task lends its own place meanwhile.
func (a *acquisition) wait(ctx context.Context) (err error) {
	t, e := &a.Task, a.exec
	var w *Waiter
	if t.parent.Load() != nil && len(a.decided) == 0 {
		w = BeginWait(ctx, nil)
		w.Await(t)
	}
	select {
	case <-a.decided:
	case <-ctx.Done():
		a.giveUp(ContextError(ctx))
	case <-w.Stuck():
		a.giveUp(w.Err())
	}
	err = a.err
	if err == nil && w != nil && w.task.exec == e {
		a.waiter = w // one place of a pool is all that the caller needs, so its own stays idle
		return nil
	}
	// The caller needs two places, its own and the acquired one. Two such callers in two pools
	// could each hold what the other waits for. So the one from the older pool leaves the
	// acquired place idle until it has its own back.
	var second *Waiter
	if err == nil && w != nil && w.task.exec.serial < e.serial {
		second = (&Waiter{ctx: ctx, task: t}).begin()
	}
	w.End(err)
	second.End(nil)
	return err
}

// giveUp waits for the decision, which may be that a has just got a place.
func (a *acquisition) giveUp(err error) {
	a.abandon(err)
	<-a.decided
}

func (a *acquisition) release() {
	if a.released.Swap(true) {
		return
	}
	t, e := &a.Task, a.exec
	defer func() {
		e.lock()
		lender := e.vacate(t, &a.result)
		e.noteIfQuiet()
		e.unlock()
		a.waiter.End(nil)
		e.offerAgain(lender)
	}()
	e.conclude(t, &a.result)
}

func (t *Task) isAcquisition() bool {
	_, ok := t.work.(*acquisition)
	return ok
}
