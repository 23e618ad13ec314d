package executor

import (
	"context"
	"sync/atomic"
	"time"
)

// acquisition is a task that is run by the caller of Acquire, and ends at its release.
type acquisition struct {
	Detailed
	decided  chan error // nil if it has a place
	waiter   *Waiter    // of a task that has lent it its place, and so waits until the release
	result   result
	released atomic.Bool
}

func (*acquisition) Run(context.Context) error { panic("executor: a worker took an acquisition") }

// Finish is called when the acquisition gets a place, or will get none.
func (a *acquisition) Finish(end End) { a.decided <- end.Err }

// Acquire takes a place for the caller, as a task would. o may be nil.
func (e *Executor) Acquire(ctx context.Context, o *Options) (release func(), err error) {
	if o == nil && !e.CountsTasks() && ctx.Err() == nil {
		if release = e.tryLease(); release != nil {
			return release, nil
		}
	}
	a := &acquisition{decided: make(chan error, 1)}
	a.Init(ctx, e, a, o)
	a.own.unwatched = !a.own.timed
	t := &a.Task
	if err := e.Submit(ctx, t, Awaited); err != nil {
		return nil, err
	}
	if err := a.wait(ctx); err != nil {
		t.Discard()
		return nil, err
	}
	if a.result.Err = e.clearToStart(t, &a.result); a.result.Err != nil {
		a.release()
		return nil, a.result.Err
	}
	e.begin(t, &a.result)
	return a.release, nil
}

func (a *acquisition) wait(ctx context.Context) (err error) {
	if len(a.decided) > 0 {
		return <-a.decided
	}
	t, e := &a.Task, a.exec
	var w *Waiter
	if t.parent() != nil {
		w = BeginWait(ctx, nil)
		w.Await(t)
	}
	if ctx.Done() == nil && w == nil {
		return <-a.decided
	}
	select {
	case err = <-a.decided:
	case <-ctx.Done():
		t.abandon(ContextError(ctx))
		err = <-a.decided
	case <-w.Stuck():
		t.abandon(ErrKeyWait)
		err = <-a.decided
	}
	if err == nil && w != nil && w.task.exec == e {
		e.lock()
		if e.lending.sharers.m[t] != nil {
			// The caller is now at work on the borrowed place, and would wait for it in vain.
			a.waiter, w = w, nil
		}
		e.unlock()
	}
	w.End(err)
	return err
}

func (a *acquisition) release() {
	if a.released.Swap(true) {
		return
	}
	t, e := &a.Task, a.exec
	defer func() {
		e.lock()
		lender := e.vacate(t, &a.result)
		e.wakeDrainers()
		e.unlock()
		a.waiter.End(nil)
		e.offerAgain(lender)
	}()
	e.conclude(t, &a.result)
}

// A lease is a place taken without waiting or options, which needs no task. Leases
// are reused, so a release function knows which use it belongs to.
type lease struct {
	exec   *Executor
	next   *lease
	use    uint64
	since  time.Duration
	weight uint8
}

// tryLease returns nil unless a place is free.
func (e *Executor) tryLease() (release func()) {
	e.lock()
	if e.phase != open || !e.hasPlace() {
		e.unlock()
		return nil
	}
	l := e.leases
	if l == nil {
		l = &lease{exec: e}
	}
	e.leases = l.next
	var stamped Task
	e.sampler.stamp(&stamped)
	l.since, l.weight = stamped.since, stamped.weight
	e.active++
	e.counts.Submitted++
	use := l.use
	e.unlock()
	return func() { l.end(use) }
}

func (l *lease) end(use uint64) {
	e := l.exec
	e.lock()
	if l.use == use {
		l.use++
		l.next, e.leases = e.leases, l
		e.active--
		e.counts.Completed++
		if l.weight != 0 {
			e.counts.RunSeconds += (e.sampler.now() - l.since).Seconds() * float64(l.weight)
		}
		e.dispatch()
		e.wakeDrainers()
	}
	e.unlock()
}
