package executor

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// A key cannot be lent as a place can, since its tasks must not overlap. So where
// keys and waits form a cycle, in one pool or across several, one wait fails.
// Only a new wait can close a cycle, and each is recorded before it looks for one.
var keyWaits struct {
	count   atomic.Int64 // of the waits for a task with a key; without one there is no cycle to find
	verdict sync.Mutex   // so that two waits which close a cycle at once fail only one
}

// An obstacle is a task that keeps another from ending.
type obstacle struct {
	task   *Task
	waiter *Waiter // through which the other waits for it; nil if it holds the other's key
}

// record notes that w waits for t.
func (w *Waiter) record(t *Task, needsKey bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.left.Load() || w.optional {
		return
	}
	w.awaited = AppendLive(w.awaited, t, (*Task).isFinished)
	if needsKey && !w.forKey {
		w.forKey = true
		keyWaits.count.Add(1)
	}
}

// pending returns the unfinished tasks that w waits for.
func (w *Waiter) pending() []*Task {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.over() {
		return nil
	}
	w.awaited = slices.DeleteFunc(w.awaited, (*Task).isFinished)
	return slices.Clone(w.awaited)
}

// obstacles returns what t waits for, if it runs. If it waits for its key, it
// returns the key's holders, provided that all of them have waited.
func (t *Task) obstacles() (found []obstacle) {
	e := t.exec
	e.lock()
	defer e.unlock()
	if s := t.sharer; s != nil {
		for _, w := range s.waiters {
			for _, awaited := range w.pending() {
				found = append(found, obstacle{awaited, w})
			}
		}
	} else if t.keyed() && t.state.waitsForPlace() && e.queue.atLimit(t.flow) {
		f := t.flow
		f.holders = slices.DeleteFunc(f.holders, (*Task).gaveUpKey)
		for i := 0; i < f.running && len(f.holders) == f.running; i++ {
			found = append(found, obstacle{task: f.holders[i]})
		}
	}
	return found
}

// gaveUpKey is for a task that has started with a key. It needs the lock of its executor.
func (t *Task) gaveUpKey() bool { return t.flow == nil }

// deadlock maps tasks that may never end to their obstacles.
type deadlock map[*Task][]obstacle

func (d deadlock) waitsForKey(t *Task) bool { return len(d[t]) > 0 && d[t][0].waiter == nil }

// canEnd reports whether one holder of t's key is outside d, or all that t waits for is.
func (d deadlock) canEnd(t *Task) bool {
	if d.waitsForKey(t) {
		return slices.ContainsFunc(d[t], func(o obstacle) bool { return d[o.task] == nil })
	}
	return !slices.ContainsFunc(d[t], func(o obstacle) bool { return d[o.task] != nil })
}

// findDeadlock returns the tasks that can never end now that w waits for t, and the
// waits among them, nearest first.
func findDeadlock(w *Waiter, t *Task) (d deadlock, waits []obstacle) {
	d, met := deadlock{}, []obstacle{{t, w}}
	for i := 0; i < len(met); i++ {
		if _, seen := d[met[i].task]; !seen {
			d[met[i].task] = met[i].task.obstacles()
			met = append(met, d[met[i].task]...)
		}
	}
	for size := 0; size != len(d) && d[w.task] != nil; {
		size = len(d)
		for _, o := range slices.Backward(met) {
			if d.canEnd(o.task) {
				delete(d, o.task)
			}
		}
	}
	if d[w.task] == nil {
		return nil, nil
	}
	return d, slices.DeleteFunc(met, func(o obstacle) bool { return o.waiter == nil || d[o.waiter.task] == nil || d[o.task] == nil })
}

// breakKeyCycles follows the start of w's wait for t. The caller holds no lock.
func breakKeyCycles(w *Waiter, t *Task) {
	for keyWaits.count.Load() > 0 && !w.optional && !w.over() {
		d, waits := findDeadlock(w, t)
		victim := slices.IndexFunc(waits, func(o obstacle) bool { return d.waitsForKey(o.task) })
		if victim < 0 {
			return
		}
		var pools []string
		for t := range d {
			pools = append(pools, t.exec.Name())
		}
		slices.Sort(pools)

		// The pools were looked at one after another, so the cycle is real only if all its waits still go on.
		keyWaits.verdict.Lock()
		if !slices.ContainsFunc(waits, func(o obstacle) bool { return o.waiter.over() }) {
			waits[victim].waiter.fail(keyWaitError(slices.Compact(pools)...))
		}
		keyWaits.verdict.Unlock()
	}
}

func keyWaitError(pools ...string) error { return fmt.Errorf("%w, in pools %q", ErrKeyWait, pools) }
