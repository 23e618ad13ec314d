package sched

import (
	"context"
	"math/rand/v2"
	"runtime"
	"runtime/pprof"

	"github.com/magpie/magpie/deque"
	"github.com/magpie/magpie/internal/sched/race"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sched/trace"
)

// PoolLabel is the pprof label that carries a pool's name.
const PoolLabel = "magpie.pool"

// firstYield is when, in spins, a searcher first yields its thread. A goroutine
// that its last task woke, say by unlocking a mutex, is waiting for that thread.
const firstYield = 512

// help is a helper's goroutine. Starting a goroutine costs about what waking one
// does, so a helper that finds no work ends rather than parks.
func (j *job) help(run uint64) {
	w, ctx := j.enter(run)
	if w == nil {
		return
	}
	GrowStack()
	defer func() {
		w.rest()
		j.mu.Lock()
		j.vacate(w)
		j.resting = append(j.resting, w)
		ended, spins := j.ended.Load(), j.spins
		j.unlockAndLeave()
		if ended {
			standBy(spins)
		}
	}()
	if name := j.pool.name; name != "" {
		pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels(PoolLabel, name)))
	}
	for w.findAndRun() && w.heir == nil && j.pool.busy.Load() < int64(j.width) {
		j.searching.Add(1)
	}
}

// enter returns a worker for a new helper, or nil if its job is already over.
func (j *job) enter(run uint64) (*Worker, context.Context) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.run != run {
		return nil, nil
	}
	j.present++
	var w *Worker
	if last := len(j.resting) - 1; last >= 0 && !race.Enabled {
		w, j.resting = j.resting[last], j.resting[:last]
	} else {
		w = newWorker(j)
	}
	j.enroll(w)
	if j.session != nil {
		j.session.Enter(&w.row, trace.Stealing)
	}
	return w, j.call.ctx
}

// findAndRun runs one frame, or serves one group, and reports whether it found
// any. w is counted as searching on entry, and is not on return.
func (w *Worker) findAndRun() bool {
	j := w.job
	for spins, yieldAt := 0, firstYield; spins < j.spins && !j.ended.Load(); {
		if g, ok := w.tickets.Pop(); ok {
			return w.foundGroup(g)
		}
		if g, outcome := j.orphans.Thief().Steal(); outcome == deque.Stolen {
			return w.foundGroup(g)
		}
		roster := *j.roster.Load()
		first := firstVictim(len(roster))
		for i := range roster {
			victim := roster[(first+i)&(len(roster)-1)].Load()
			if victim == nil || victim == w {
				continue
			}
			if f, _ := victim.frames.Steal(nil); f != nil {
				w.passOnSearch()
				w.runStolen(f, victim)
				return true
			}
			if g, outcome := victim.tickets.Thief().Steal(); outcome == deque.Stolen {
				return w.foundGroup(g)
			}
			w.failedSteals++
		}
		if spins += 2 * len(roster); spins >= yieldAt {
			runtime.Gosched()
			yieldAt *= 4
		}
	}
	j.searching.Add(-1)
	return false
}

func firstVictim(among int) int {
	if shim.Exploring {
		return 0
	}
	return rand.IntN(among)
}

func (w *Worker) foundGroup(g *Group) bool {
	w.passOnSearch()
	g.redeem(w)
	return true
}

// passOnSearch follows a search that succeeded. Forks that counted on that
// searcher started no other, so it looks for more work on their behalf. Starting
// up to two lets a wide pool fill in logarithmic time.
func (w *Worker) passOnSearch() {
	j := w.job
	searching := int(j.searching.Add(-1))
	if j.slotFree() {
		if wanted := j.waiting(searching + 2); wanted > searching {
			j.recruitUpTo(wanted, w)
		}
	}
}
