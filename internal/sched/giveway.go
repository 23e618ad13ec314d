package sched

import (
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

// attend is called between ranges and tasks, and reports whether w has given way
// and must end. It can end only if its stack holds no unfinished task.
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
		// Other workers take a turn only between leaves, so w allows for leaves like its own.
		meanStep := (shim.Now() - w.began) / time.Duration(1+w.steps+w.forks)
		if a, patience := &j.aside, min(max(stallTime, 16*meanStep), 10*stallTime); w != j.root && (a.patience == 0 || patience < a.patience) {
			a.patience = patience
		}
		j.standAside(w)
	}
	return true
}

// aside holds the workers that gave way in the middle of a task. One may hold a lock
// that others want, so it must get a place again even if no other worker ever moves.
// The fields are written under the job's lock.
type aside struct {
	workers     []*Worker     // oldest first
	lastTurn    time.Duration // when one last got a place, or the first stood aside
	patience    time.Duration // how long a turn may take to come; 0 until a helper has said
	barredUntil shim.Int64    // after a stall, nobody stands aside until then; otherwise 0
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

// reviewAside asks for a turn. If none has come, the job has probably stalled on a
// lock, so it brings every worker back, for long enough that stalls cost it a tenth at most.
func (j *job) reviewAside() {
	a := &j.aside
	if len(a.workers) == 0 {
		return
	}
	now := shim.Now()
	if waited := now - a.lastTurn; waited >= max(stallTime, a.patience) {
		a.barredUntil.Store(int64(now + 10*waited))
		j.seize(len(a.workers))
		j.resume(len(a.workers))
	} else if waited >= turnTime {
		j.alert(turnDue)
	}
}
