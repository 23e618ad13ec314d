package sched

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
		if w == nil {
			return false
		}
		found := w.hasWaiting(j)
		if !found {
			w.askForItems()
		}
		return found
	})
	return waiting != nil && j.answer()
}

// recruit tries to start at least that many helpers, and more, up to fanOut, while the job
// has fewer workers than are useful. It reports whether it started any.
func (j *job) recruit(least, useful int) bool {
	j.mu.Lock()
	n := j.staff(max(least, min(fanOut, useful-j.active)))
	j.mu.Unlock()
	j.startHelpers(n)
	return n > 0
}

// recruitQuickly is recruit for a caller that goes on working, and so would keep
// the new helpers waiting behind it.
func (j *job) recruitQuickly(least, useful int) bool {
	started := j.recruit(least, useful)
	if started {
		hurry()
	}
	return started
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
	// A closed pool will never have a place, but a job can always wait for its own.
	wasRefused := helpers == 0 && wanted > 0 && (j.active == 0 || !j.pool.Closed())
	if wasRefused || len(j.aside.workers) > 0 {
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

// takePlaces makes up to n more workers active, and returns how many. It uses the places
// that the job holds before it borrows more.
func (j *job) takePlaces(n int) int {
	got := min(n, int(j.held.Load())+1-j.active)
	if got < n {
		got += j.borrow(n - got)
	}
	j.active += got
	return got
}

// settle returns or borrows places until they match the active workers, even if that
// takes more than the pool has. The caller holds j.mu.
func (j *job) settle() {
	if needed, held := max(0, j.active-1), int(j.held.Load()); needed < held {
		j.setHeld(needed)
		j.pool.giveBack(held - needed)
	} else if needed > held {
		j.pool.borrowed.Add(int64(needed - held))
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
		return
	}
	if j.ended.Load() {
		return
	}
	j.mu.Lock()
	if j.ended.Load() {
		j.mu.Unlock()
		return
	}
	if hadPlace {
		j.active--
	} else if heir != nil {
		j.standAside(heir)
	}
	if j.freePlaces() < 0 { // the pool is overdrawn, so the job may not use this place again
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
		j.recruit(1, 0)
	}
}
