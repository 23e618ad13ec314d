package sched

import (
	"time"

	"github.com/magpie/magpie/internal/sched/shim"
)

// asking is the state of a job that wants a place. Nobody wakes it when one comes
// free, so it asks again by a timer of its own. Go runs no timer while every core
// is busy, so its workers ask too as they pass a fork, range or task.
type asking struct {
	timer    *shim.Timer
	armed    bool
	wait     time.Duration // the timer's last period; 0 if the job is not asking
	since    time.Duration // when it began to
	nextPoll shim.Int64    // when a worker should next ask

	// These ration the spares; see ration.
	ticks     int
	spares    int  // helpers that may start although too many tasks are blocked
	unblocked bool // a task has come back from Block since the last tick
}

// keepAsking sets the timer. The caller holds j.mu.
func (j *job) keepAsking() {
	a := &j.asking
	if j.needs.Load()&refused == 0 {
		j.needs.Or(refused)
	}
	if j.shared = true; a.wait == 0 {
		a.since = shim.Now()
		a.nextPoll.Store(int64(a.since + firstWait))
	}
	if a.armed {
		return
	}
	a.wait = min(max(2*a.wait, firstWait), longestWait)
	wait := a.wait * time.Duration(1+j.pool.shares.asking.Load()/promptAskers)
	if a.armed = true; a.timer == nil {
		a.timer = shim.AfterFunc(wait, j.tick)
	} else {
		a.timer.Reset(wait)
	}
}

// stopAsking withdraws the job's claim. The caller holds j.mu.
func (j *job) stopAsking() {
	a := &j.asking
	if a.armed {
		a.timer.Stop()
	}
	if a.wait != 0 && j.pool.next.Load() == j {
		j.pool.next.CompareAndSwap(j, nil)
	}
	a.armed, a.wait, a.spares = false, 0, 0
	j.satisfy(refused)
	j.setAsking(false)
}

// tick runs when the timer fires. It asks again if work still waits, and otherwise stops asking.
func (j *job) tick() {
	a := &j.asking
	j.mu.Lock()
	a.armed = false
	if j.freeAsyncPlace() && j.pool.asyncSpares.Load() < 0 {
		// A job at each of the pool's places is about to have its own tick, so those count too.
		j.pool.asyncSpares.Store(int64(asyncPerTick - (j.poolPlaces + 1)))
	}
	j.mu.Unlock()
	searching := j.searching.Load() > 0
	waiting := !j.ended.Load() && j.lookForWork()

	helpers := 0
	j.mu.Lock()
	switch {
	case j.ended.Load():
	case len(j.aside.workers) > 0 || waiting && j.room() > 0:
		if a.ticks++; !a.unblocked || a.ticks%ticksPerSpare == 0 {
			a.spares = sparesPerTick
		}
		a.unblocked = false
		j.reviewAside()
		helpers = j.ask()
		j.keepAsking()
	case searching:
		j.keepAsking()
	case !a.armed: // otherwise work has been published since it looked
		j.stopAsking()
	}
	j.mu.Unlock()
	j.startHelpers(helpers)
}

// poll asks for a place on behalf of the timer, if that is due. The caller knows that work waits.
func (j *job) poll() {
	now, due := int64(shim.Now()), j.asking.nextPoll.Load()
	if now < due || !j.asking.nextPoll.CompareAndSwap(due, now+int64(firstWait)) {
		return
	}
	helpers := 0
	j.mu.Lock()
	if j.asking.armed {
		helpers = j.ask()
	}
	j.mu.Unlock()
	j.startHelpers(helpers)
}

// ask takes what places it can, and claims the job's share if that is not all. A
// job that ends before firstWait is over has disturbed no other.
func (j *job) ask() (helpers int) {
	helpers = j.staff(fanOut)
	if j.room() > 0 && shim.Now()-j.asking.since >= firstWait {
		j.claimShare()
	}
	return helpers
}
