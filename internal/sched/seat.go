package sched

import (
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sched/trace"
)

// A goroutine runs a job's tasks only while it has a seat. The first seat is
// free, and each further one that is not lent takes a slot of the pool.
//
// No wake-up is lost, because both sides write before they read. A worker
// publishes work, then checks for a searcher and a free slot (signal). A worker
// that stops searching or gives up a seat does that, then checks for work.

func (j *job) slotFree() bool { return j.pool.busy.Load() < int64(j.width-1) }

// signal follows the publishing of work by w.
func (j *job) signal(w *Worker) {
	if j.wantsHelper(w) {
		j.recruitUpTo(1, w)
	}
}

// wantsHelper is apart from signal so that Join can inline it. Unless w is using
// one of j's seats, the free one may be unused.
func (j *job) wantsHelper(w *Worker) bool {
	return j.searching.Load() == 0 && (j.slotFree() || w.blocked || w.job != j)
}

// recruitUpTo starts helpers until n are searching or the slots run out.
func (j *job) recruitUpTo(n int, by *Worker) {
	started := false
	j.mu.Lock()
	for j.searching.Load() < int64(n) && j.recruit() {
		started = true
	}
	j.mu.Unlock()
	if by.owesHurry = started && by.unhurried; started && !by.unhurried {
		hurry()
	}
}

// recruit starts a helper if there is a seat for it. The caller holds j.mu.
func (j *job) recruit() bool {
	if j.ended.Load() {
		return false
	}
	if j.seated > j.lent {
		if !j.pool.tryBorrow(int64(j.width - 1)) {
			return false
		}
		j.borrowed++
	}
	j.seated++
	j.searching.Add(1)
	run := j.run
	shim.Go(func() { j.help(run) })
	return true
}

// settleSlots makes the slots held match the seats. It may overdraw the pool:
// a task that comes back from Block cannot wait for a slot whose holder may be
// waiting for it. The caller holds j.mu.
func (j *job) settleSlots() {
	needed := max(0, j.seated-j.lent-1)
	if needed < j.borrowed {
		j.pool.giveBack(j.borrowed - needed)
	} else if needed > j.borrowed {
		j.pool.busy.Add(int64(needed - j.borrowed))
	}
	j.borrowed = needed
}

// offerSeat follows the freeing of a seat. The caller holds j.mu.
func (j *job) offerSeat() {
	j.settleSlots()
	if j.searching.Load() == 0 && j.waiting(1) > 0 {
		j.recruit()
	}
}

// vacate takes the seat of w, which is about to sleep or end, and gives it to
// w's heir, to a new helper or back to the pool. The caller holds j.mu.
func (j *job) vacate(w *Worker) {
	j.pool.parks.Add(1)
	w.flushCounters()
	if j.session != nil {
		j.session.Leave(&w.row)
	}
	for w.tickets.Len() > 0 {
		if g, ok := w.tickets.Pop(); ok {
			j.orphans.Push(g)
		}
	}
	// Only the owner of a scope can sleep with frames still to be stolen.
	if w.frames.Len() == 0 {
		j.unenroll(w)
	}

	if heir := w.heir; heir != nil {
		w.heir = nil
		j.enroll(heir)
		if j.session != nil {
			j.session.Enter(&heir.row, trace.Working)
		}
		heir.asleep = false
		heir.wake.Signal()
	} else {
		j.seated--
	}
	j.offerSeat()
}

// lendSeat frees the seat of a task that is about to wait, unless the pool has
// no spare left.
func (j *job) lendSeat() bool {
	if j.pool.spares.Add(1) > MaxSpares {
		j.pool.spares.Add(-1)
		return false
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lent++
	j.offerSeat()
	return true
}

func (j *job) reclaimSeat() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lent--
	j.settleSlots()
	j.pool.spares.Add(-1)
}
