package executor

import (
	"fmt"
	"slices"
)

// A key cannot be lent as a place can, since its tasks must not overlap. So where
// keys and waits form a cycle, in one pool or across several, one wait fails.
// Only a new wait, or one with fewer ways to end than before, can close a cycle, and
// each is recorded before it looks for one.

// obstacles are what keeps a task from ending. At most one of the two is set.
type obstacles struct {
	holders []*Task    // of the key that it needs; one of them must end
	waits   []seenWait // if it runs; all of them must end
}

// seenWait is a wait, and the unfinished tasks that it was for when it was looked at.
type seenWait struct {
	*Waiter
	tasks []*Task
}

func (w *Waiter) over() bool { return w.Left() || w.Err() != nil }

func (w *Waiter) needs(stuck func(*Task) bool) bool { return w.goal == nil || w.goal.Needs(stuck) }

// Reconsider says that w's goal has lost one of its ways of being reached. That can turn
// a cycle into a deadlock but cannot make one, so most waits need no new search.
func (w *Waiter) Reconsider() {
	if w.nearCycle.Load() {
		w.breakKeyCycles(w.look().tasks...)
	}
}

func (w *Waiter) look() seenWait {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.over() {
		return seenWait{Waiter: w}
	}
	w.awaited = slices.DeleteFunc(w.awaited, (*Task).isFinished)
	return seenWait{w, slices.Clone(w.awaited)}
}

// obstacles names the holders of a key only if all of them have waited, since any other is at work.
func (t *Task) obstacles() (o obstacles) {
	e := t.exec
	e.lock()
	defer e.unlock()
	if t.sharer != nil {
		for _, w := range t.sharer.waiters {
			o.waits = append(o.waits, w.look())
		}
	} else if f := t.flow; t.needsKey() && e.queue.atLimit(f) {
		if f.holders = slices.DeleteFunc(f.holders, (*Task).gaveUpKey); len(f.holders) == f.running {
			o.holders = slices.Clone(f.holders)
		}
	}
	return o
}

// deadlock is the tasks that can never end.
type deadlock map[*Task]obstacles

func (d deadlock) has(t *Task) bool {
	_, ok := d[t]
	return ok
}

func (d deadlock) needsKey(t *Task) bool { return d[t].holders != nil }
func (d deadlock) holdsUp(w seenWait) bool {
	return slices.ContainsFunc(w.tasks, d.has) && w.needs(d.has)
}

func (d deadlock) canEnd(t *Task) bool {
	if d.needsKey(t) {
		return slices.ContainsFunc(d[t].holders, func(holder *Task) bool { return !d.has(holder) })
	}
	return !slices.ContainsFunc(d[t].waits, d.holdsUp)
}

// findDeadlock starts with every task that a wait leads to, and takes out those that can end
// until no more can. If the waiting task is left, it returns the rest and their waits, nearest first.
func findDeadlock(first seenWait) (d deadlock, waits []seenWait) {
	d, waits = deadlock{}, []seenWait{first}
	met := slices.Clone(first.tasks)
	for i := 0; i < len(met); i++ {
		if t := met[i]; !d.has(t) {
			d[t] = t.obstacles()
			met, waits = append(met, d[t].holders...), append(waits, d[t].waits...)
			for _, w := range d[t].waits {
				met = append(met, w.tasks...)
			}
		}
	}
	if d.has(first.task) {
		for _, w := range waits {
			w.nearCycle.Store(true) // before its goal is asked, as Reconsider follows the goal's change
		}
	}
	for size := 0; size != len(d) && d.has(first.task); {
		size = len(d)
		for _, t := range slices.Backward(met) {
			if d.canEnd(t) {
				delete(d, t)
			}
		}
	}
	if !d.has(first.task) {
		return nil, nil
	}
	return d, slices.DeleteFunc(waits, func(w seenWait) bool { return !d.holdsUp(w) })
}

// breakKeyCycles fails one wait for a key in each cycle that passes through w and
// one of the tasks. The caller holds no lock.
func (w *Waiter) breakKeyCycles(tasks ...*Task) {
	for cycles.keyWaits.Load() > 0 && !w.holdsBack && !w.over() {
		d, waits := findDeadlock(seenWait{w, slices.Clone(tasks)})
		victim := slices.IndexFunc(waits, func(w seenWait) bool { return slices.ContainsFunc(w.tasks, d.needsKey) })
		if victim < 0 {
			return
		}
		var pools []string
		for t := range d {
			pools = append(pools, t.exec.Name())
		}
		slices.Sort(pools)

		// The pools were looked at one after another, so the cycle is real only if all its waits
		// still go on. The lock lets two waits that close a cycle at once fail only one.
		cycles.mu.Lock()
		if !slices.ContainsFunc(waits, seenWait.over) {
			waits[victim].fail(keyWaitError(slices.Compact(pools)...))
		}
		cycles.mu.Unlock()
	}
}

// holdsKeyOf reports whether t cannot start yet because of a key that w's own task holds.
// The later tasks of a batch are left to findDeadlock. It needs the lock of t's executor.
func (w *Waiter) holdsKeyOf(t *Task) bool {
	return !w.holdsBack && t.needsKey() && t.state != inTurn &&
		w.task.exec == t.exec && w.task.flow == t.flow && t.exec.queue.atLimit(t.flow)
}

func keyWaitError(pools ...string) error { return fmt.Errorf("%w, in pools %q", ErrKeyWait, pools) }
