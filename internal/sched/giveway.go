package sched

import (
	"cmp"
	"slices"
	"time"

	"github.com/magpie/magpie/internal/sched/shim"
)

// The needs that a worker attends to, by where it is.
const (
	atJoin       = overShare | turnDue | overdrawn
	atFork       = atJoin | unattended | refused
	betweenTasks = atJoin | refused
)

// attend does what the job needs of w: it asks the pool for a place, or gives up w's own.
// It reports whether w has given way and must end. canEnd says that w's stack holds no
// unfinished task. Otherwise w stands aside, and returns when it has a place again.
func (w *Worker) attend(canEnd bool) bool {
	return w.job.needs.Load()&betweenTasks != 0 && w.attendSlowly(canEnd)
}

func (w *Worker) attendSlowly(canEnd bool) bool {
	j := w.job
	needs := j.needs.Load()
	if needs&refused != 0 {
		j.poll()
	}
	// The caller's own place is not the pool's, so only a turn can take it.
	concerned := needs&turnDue != 0 || needs&(overShare|overdrawn) != 0 && w != j.root
	if !concerned || w.blocked || !canEnd && j.aside.barred() || !w.giveWay(canEnd) {
		return false
	}
	if canEnd {
		w.gaveWay = true
		return true
	}
	w.awaitPlace()
	return false
}

// giveWay gives up w's place if that is still needed, and reports whether it did. It
// gives up its row of the trace first, so that whoever gets the place finds that free.
func (w *Worker) giveWay(canEnd bool) bool {
	j := w.job
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.ended.Load():
		return false
	case j.needs.Load()&turnDue != 0 && len(j.aside.workers) > 0:
		w.leaveTrace()
		j.resume(1)
	case w != j.root && (j.isOverdrawn() || j.cede()):
		w.leaveTrace()
		j.active--
		j.settle()
	default:
		j.satisfy(turnDue)
		if w != j.root {
			j.satisfy(overShare)
		}
		if !j.isOverdrawn() {
			j.satisfy(overdrawn)
		}
		return false
	}
	if !canEnd {
		if w != j.root {
			j.aside.allowFor((shim.Now() - w.began) / time.Duration(1+w.leaves+w.forks))
		}
		j.standAside(w)
	}
	return true
}

// aside holds the workers that gave way in the middle of a task. One may hold a lock
// that others want, so it must get a place again even if no other worker ever moves.
// The fields are written under the job's lock.
type aside struct {
	workers      []*Worker     // oldest first
	lastTurn     time.Duration // when one last got a place, or the first stood aside
	stalledAfter time.Duration // how long a turn may take to come; 0 until allowFor is called
	barredUntil  shim.Int64    // after a stall, nobody stands aside until then; otherwise 0
}

// allowFor takes in the mean time that a helper has worked between its forks, ranges and tasks.
// The others can give it a turn only at such points, so a job with long leaves has not stalled so soon.
func (a *aside) allowFor(leaf time.Duration) {
	wait := min(max(stallTime, leavesPerStall*leaf), longestStall)
	a.stalledAfter = min(wait, cmp.Or(a.stalledAfter, wait))
}

func (a *aside) barred() bool {
	until := a.barredUntil.Load()
	return until != 0 && int64(shim.Now()) < until
}

// The methods below are called under j's lock.

func (j *job) standAside(w *Worker) {
	if len(j.aside.workers) == 0 {
		j.aside.lastTurn = shim.Now()
	}
	j.aside.workers = append(j.aside.workers, w)
	j.keepAsking()
}

// resume wakes the n workers that have stood aside longest. The caller has places for them.
func (j *job) resume(n int) {
	if n == 0 {
		return
	}
	a := &j.aside
	for _, w := range a.workers[:n] {
		w.wakeUp()
	}
	a.workers, a.lastTurn = slices.Delete(a.workers, 0, n), shim.Now()
	j.satisfy(turnDue)
}

// reviewAside asks the job's active workers to take turns with those that stand aside.
// If no turn has come, the job has probably stalled on a lock. It then brings every
// worker back, and lets none stand aside for a while.
func (j *job) reviewAside() {
	a := &j.aside
	if len(a.workers) == 0 {
		return
	}
	now := shim.Now()
	if waited := now - a.lastTurn; waited >= max(stallTime, a.stalledAfter) {
		a.barredUntil.Store(int64(now + barredStalls*waited))
		j.seize(len(a.workers))
		j.resume(len(a.workers))
	} else if waited >= turnTime {
		j.alert(turnDue)
	}
}
