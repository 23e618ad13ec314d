package sched

import (
	"runtime/pprof"
	"time"

	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sched/trace"
)

// PoolLabel is the pprof label that carries a pool's name.
const PoolLabel = "magpie.pool"

func (j *job) startHelpers(n int) {
	for range n {
		shim.Go(j.help)
	}
}

// help is a helper's goroutine. Starting a goroutine costs about what waking one
// does, so a helper that finds no work ends rather than parks.
func (j *job) help() {
	if !j.helped.Load() {
		j.helped.Store(true)
	}
	if j.ended.Load() {
		return
	}
	GrowStack()
	w := takeWorker()
	w.begin(j)
	w.searching, w.fresh, w.began = true, true, shim.Now()
	w.enterTrace(trace.Stealing)
	w.entry = j.workers.claim(w, j.width, true)
	j.labelHelper()
	defer func() { // also after a Goexit in a task
		w.entry.release()
		if !w.gaveWay {
			w.leaveTrace()
		}
		w.vacate(false)
		w.rest()
		w.recycle()
		if j.polls == spinPolls && j.ended.Load() {
			standBy()
		}
	}()
	// A helper with an heir owes it this place, and so must end.
	for w.search() && w.heir == nil && !w.gaveWay && !j.pool.Closed() && !w.attend(true) {
	}
}

// labelHelper adds the pool's name to the labels in the job's context. On a pool
// with no name, a helper has the labels of the goroutine that started it.
func (j *job) labelHelper() {
	if j.pool.name == "" {
		return
	}
	j.mu.Lock()
	ctx := j.ctx
	j.mu.Unlock()
	if ctx != nil {
		pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels(PoolLabel, j.pool.name)))
	}
}

// search runs one stolen frame, or works on one offer, and reports whether it found
// any. Only a search that outlasts its first round is counted, since the count is
// a line that every core writes.
func (w *Worker) search() bool {
	j := w.job
	// Each round looks at every worker, and the blocked ones can be thousands, so more workers
	// mean fewer rounds. Otherwise 1,000 blocked tasks take 50 times as long in a synctest bubble.
	rounds := min(j.polls, max(crowdedPolls+1, j.polls/j.workers.size()))
	for wait := (patience{polls: rounds}); !j.ended.Load(); {
		if j.workers.find(w.stealFrom) != nil {
			return true
		}
		if !w.searching {
			w.searching = true
			j.searching.Add(1)
		}
		if !wait.lasts() {
			w.searching = false
			j.searching.Add(-1)
			break
		}
	}
	return false
}

func (w *Worker) stealFrom(e *entry[struct{}]) bool {
	victim := e.holder.Load()
	// A worker that has left the roster may already serve another job.
	return victim != nil && victim != w && w.takeFrom(victim, nil, func() bool { return e.holder.Load() == victim && !w.job.ended.Load() })
}

// takeFrom runs the oldest work that victim has published, and reports whether
// there was any. It takes a frame only while allow holds. If under is not nil, it
// takes only offers that were made in the work which opens that latch.
func (w *Worker) takeFrom(victim *Worker, under *latch, allow func() bool) bool {
	oldest := victim.oldestOffer(w.job, under)
	if oldest == nil || victim.frames.HasBefore(oldest.frames) {
		if f, _ := victim.frames.Steal(allow); f != nil {
			w.runStolen(f, victim)
			return true
		}
	}
	if oldest != nil && !oldest.isYoungFor(w) && oldest.visit(w, under == nil) {
		return true
	}
	w.failedSteals++
	return false
}

// endSearch follows a steal of work that is worth that many workers. Those who
// published more have counted on this searcher, so the last one starts another in
// its stead. Each new helper starts several, which fills a wide pool in logarithmic time.
func (w *Worker) endSearch(useful int) {
	if !w.searching {
		return
	}
	j, least := w.job, 0
	if j.searching.Add(-1) == 0 {
		least = 1
	}
	if !w.fresh || j.workers.size() >= useful {
		useful = 0
	}
	w.searching, w.fresh = false, false
	if least+useful > 0 && !j.full.Load() {
		j.recruitQuickly(least, useful)
	}
}

// patience is how long an idle worker goes on looking for work: for spinTime, or for
// a number of polls if those are few or the clock stands still.
type patience struct {
	polls   int // left
	started bool
	began   time.Duration // the time of the first poll
}

// lasts follows a poll that found nothing, and reports whether to make another.
func (p *patience) lasts() bool {
	now := shim.Now()
	if p.started && now == p.began || p.polls <= crowdedPolls {
		p.polls--
	}
	if !p.started {
		p.started, p.began = true, now
	}
	return p.polls > 0 && now-p.began < spinTime
}
