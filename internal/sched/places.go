package sched

import "github.com/magpie/magpie/internal/sched/trace"

// A worker runs tasks only while it has a place. A job has one of its own, and
// borrows each further one from the pool.
//
// While a job has waiting work, one of these holds: a helper is searching, the job
// has all the places that it may have, or its timer is set. Whoever ends one of
// them calls lookForWork, which sets the unattended bit and then looks at every
// worker. Whoever publishes work does that and then looks at the bit. Both write
// before they read, so one of them sees the other and starts a helper.

// signal follows the publishing of work by w, which may belong to another job.
func (j *job) signal(w *Worker) {
	if j.needs.Load()&unattended != 0 && j.answer() {
		w.startHelper(j)
	}
}

// answer clears the unattended bit, and reports whether the caller is the one who did.
func (j *job) answer() bool { return j.needs.And(^uint32(unattended))&unattended != 0 }

// lookForWork reports whether work waits that the caller must find a helper for.
func (j *job) lookForWork() bool {
	if j.searching.Load() > 0 || j.needs.Or(unattended)&unattended != 0 {
		return false
	}
	waiting := j.workers.find(func(e *entry[struct{}]) bool {
		w := e.holder.Load()
		return w != nil && (w.hasWaiting(j) || w.askForItems())
	})
	return waiting != nil && j.answer()
}

// recruit starts a helper if it can, and reports whether it did.
func (j *job) recruit() bool { return j.recruitToward(0, 1, 0) > 0 }

// recruitQuickly is recruitToward for a caller that goes on working, and so would keep
// the new helpers waiting behind it.
func (j *job) recruitQuickly(workers, least, most int) bool {
	started := j.recruitToward(workers, least, most) > 0
	if started {
		hurry()
	}
	return started
}

// recruitToward tries to start enough helpers to bring the job to that many workers,
// but no fewer than least and no more than most. It returns how many it started.
func (j *job) recruitToward(workers, least, most int) int {
	j.mu.Lock()
	n := j.staff(max(least, min(most, workers-j.active)))
	j.mu.Unlock()
	j.startHelpers(n)
	return n
}

// staff finds places for the workers that stand aside, and then for up to wanted
// new helpers, which the caller must start. If it falls short it sets the timer.
// The caller holds j.mu.
func (j *job) staff(wanted int) (helpers int) {
	if j.ended.Load() || j.polls == 0 {
		return 0
	}
	room := max(0, j.room())
	resumed := min(len(j.aside.workers), room)
	wanted = min(wanted, room-resumed)
	got := j.takePlaces(j.allowedByOuter(resumed + j.ration(wanted)))
	resumed = min(resumed, got)
	j.resume(resumed)
	if helpers = got - resumed; helpers > 0 {
		j.shared = true
		j.asking.spares = max(0, j.asking.spares-helpers)
		j.searching.Add(int64(helpers))
	}
	if len(j.aside.workers) > 0 || helpers == 0 && wanted > 0 && (j.active == 0 || !j.pool.Closed()) {
		j.keepAsking()
		if j.pool.next.Load() == nil {
			j.pool.next.CompareAndSwap(nil, j)
		}
	} else if helpers > 0 {
		j.satisfy(refused)
	}
	j.settle()
	return helpers
}

// takePlaces makes up to n more workers active, and returns how many.
func (j *job) takePlaces(n int) int {
	got := min(n, int(j.held.Load())+1-j.active)
	if got < n {
		got += j.borrow(n - got)
	}
	j.active += got
	return got
}

// settle makes the places held match the active workers. It may overdraw the pool.
func (j *job) settle() {
	if needed, held := max(0, j.active-1), int(j.held.Load()); needed < held {
		j.setHeld(needed)
		j.pool.giveBack(held - needed)
	} else if needed > held {
		j.pool.lent.Add(int64(needed - held))
		j.setHeld(needed)
	}
	if full := j.room() <= 0; full != j.full.Load() {
		j.full.Store(full)
	}
	if j.retakeAsyncPlace != nil && j.blocked == 0 {
		j.retakeAsyncPlace()
		j.retakeAsyncPlace = nil
	}
	j.settleOuter()
}

// seize makes n more workers active whatever the limits, because they cannot wait
// for places whose holders may be waiting for them.
func (j *job) seize(n int) {
	j.active += n
	j.settle()
	if j.isOverdrawn() {
		j.needs.Or(overdrawn)
	}
}

func (j *job) isOverdrawn() bool {
	return j.room() < 0 && j.active > 1 || j.held.Load() > 0 && j.freePlaces() < 0
}

// vacate gives up w's place, as w is about to sleep, block or end. The place goes
// to w's heir, to a worker that stands aside, to a new helper if w has seen work
// for one, or back to the pool.
func (w *Worker) vacate(sawWork bool) {
	j, heir, hadPlace := w.job, w.heir, !w.gaveWay
	w.heir, w.gaveWay = nil, false
	if heir != nil && hadPlace {
		heir.wakeUp()
	} else if !j.ended.Load() {
		j.mu.Lock()
		if hadPlace {
			j.active--
		} else if heir != nil {
			j.standAside(heir)
		}
		if j.ended.Load() {
			j.mu.Unlock()
			return
		}
		if j.freePlaces() < 0 {
			j.settle()
		}
		wanted := 0
		if sawWork {
			wanted = 1
		}
		helpers := j.staff(wanted)
		j.settle()
		j.mu.Unlock()
		j.startHelpers(helpers)
		if !sawWork && j.lookForWork() {
			j.recruit()
		}
	}
}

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
	if j.onBlock != nil && j.pool.manyBlocked() {
		j.keepAsking() // the tick frees the place
	} else {
		j.freeAsyncPlace()
	}
	j.mu.Unlock()
	w.vacate(w.hasWaiting(j))
}

// freeAsyncPlace lets another Async job start while a task of j is blocked. Otherwise
// P blocked jobs would keep out the one that they wait for. The caller holds j.mu.
func (j *job) freeAsyncPlace() {
	if j.onBlock != nil && j.blocked > 0 && j.retakeAsyncPlace == nil {
		j.retakeAsyncPlace = j.onBlock()
	}
}

func (w *Worker) unblock() {
	j := w.job
	w.blocked = false
	j.pool.blocked.Add(-1)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.blocked--
	j.asking.unblocked = true
	j.seize(1)
}
