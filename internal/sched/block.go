package sched

import "github.com/magpie/magpie/internal/sched/trace"

// Block runs wait while w's place is free for a spare helper.
func (w *Worker) Block(wait func()) {
	w.mustBeOwn()
	if w.blocked {
		wait()
		return
	}
	w.record(trace.Blocked)
	defer w.record(trace.Working)
	w.block()
	defer w.unblock()
	wait()
}

func (w *Worker) block() {
	j := w.job
	w.blocked = true
	j.pool.blocked.Add(1)
	j.mu.Lock()
	j.blocked++
	if j.onBlock != nil && j.pool.manyBlocked() && j.pool.asyncSpares.Add(-1) < 0 {
		j.asking.wait = longestWait
		j.keepAsking() // the tick frees the place
	} else {
		j.freeAsyncPlace()
	}
	j.mu.Unlock()
	w.vacate(w.hasWaiting(j))
}

// freeAsyncPlace lets another Async job start while a task of j is blocked. Otherwise
// P blocked jobs would keep out the one that they wait for. It reports whether the place
// was not free already. The caller holds j.mu, which the executor never takes.
func (j *job) freeAsyncPlace() bool {
	if j.onBlock == nil || j.blocked == 0 || j.retakeAsyncPlace != nil {
		return false
	}
	j.retakeAsyncPlace = j.onBlock()
	return true
}

func (w *Worker) unblock() {
	j := w.job
	w.blocked = false
	j.mu.Lock()
	defer j.mu.Unlock()
	// The task counts as blocked until it has the lock, so that no spare starts in its stead meanwhile.
	if j.pool.blocked.Add(-1) >= freeSpares && j.onBlock != nil {
		j.pool.asyncSpares.Add(1) // another Async job may block in its stead
	}
	j.blocked--
	j.asking.unblocked = true
	j.seize(1) // this retakes the Async place too, if no other task is blocked
}

// ration returns how many of n helpers may start now. While very many tasks are blocked,
// j's among them, spares start slowly, so that a million blocking items do not become a
// million goroutines. They never stop starting, since the blocked tasks may be waiting
// for one that has not started.
func (j *job) ration(n int) int {
	rationed := j.blocked > j.width && j.pool.manyBlocked()
	if rationed != j.rationed.Load() {
		j.rationed.Store(rationed)
	}
	if rationed {
		return min(n, j.asking.spares)
	}
	return n
}

// manyBlocked reports whether the places of blocked tasks are rationed, both those that go
// to spares and those that go to other Async jobs.
func (p *Pool) manyBlocked() bool { return p.blocked.Load() > freeSpares }
