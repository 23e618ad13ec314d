package executor

import (
	"sync"
	"time"

	"github.com/magpie/magpie/internal/sched/chain"
)

// Observation is what an observer hears of a task. Package blocking documents it.
type Observation struct {
	Pool, Label string
	Queued, Ran time.Duration
	Started     bool
	Err         error
}

// tell has the observer hear of t's end and then, if report is set, the handler.
func (e *Executor) tell(t *Task, r *result, report bool) {
	if report {
		defer e.Report(t.Label(), r.Err) // also if the observer calls Goexit
	}
	if e.config.Observer != nil {
		defer logPanic("observer", r.Err)
		e.config.Observer(Observation{e.Name(), t.Label(), r.queued, r.ran, r.Started, r.Err})
	}
}

// tellUnstarted is tell for a task that never had a place.
func (e *Executor) tellUnstarted(t *Task, err error, report bool) {
	e.tell(t, &result{End: End{Err: err}, queued: e.sampler.now() - t.since}, report)
}

// A task keeps its place and its key while the observer and the handler hear of its
// end, so that slow callbacks slow the pool down and do not pile up. But a callback may
// be waiting for that very place or key. So one timer watches all the callbacks that
// are under way, and takes both from those that are slow.
type callbacks struct {
	mu       sync.Mutex           // no lock is taken under it
	watched  chain.List[callback] // those whose tasks still have their places, oldest first
	underWay int                  // those, and the slow ones
	oneEnded bool                 // since the timer last fired
	timer    *time.Timer          // nil unless it is set
}

type callback struct {
	task  *Task
	began time.Duration
	link  chain.Link[callback]
}

func (e *Executor) beginCallback(t *Task, r *result) {
	all, c := &e.callbacks, &r.callback
	c.task, c.began = t, t.since+r.queued+r.ran
	if t.weight == 0 {
		c.began = e.sampler.now()
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	all.underWay++
	all.watched.Push(&c.link, c)
	if all.timer == nil {
		all.timer = time.AfterFunc(slowCallback, e.freeSlowCallbacks)
	}
}

func (e *Executor) endCallback(r *result) {
	all := &e.callbacks
	all.mu.Lock()
	defer all.mu.Unlock()
	all.underWay--
	all.oneEnded = true
	all.watched.Remove(&r.callback.link)
}

// stop leaves a quiet executor no timer, which might belong to a synctest bubble that is about to end.
func (all *callbacks) stop() {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.timer != nil && all.underWay == 0 {
		all.timer.Stop()
		all.timer = nil
	}
}

func (e *Executor) freeSlowCallbacks() {
	for _, t := range e.takeSlowCallbacks() {
		t.FreePlace() // until t is vacated
		e.lock()
		e.queue.freeKey(t)
		e.dispatch()
		e.unlock()
	}
}

// takeSlowCallbacks stops watching the callbacks that have turned slow, returns their
// tasks, and sets the timer again if any callback is left.
func (e *Executor) takeSlowCallbacks() (slow []*Task) {
	all, now := &e.callbacks, e.sampler.now()
	all.mu.Lock()
	defer all.mu.Unlock()
	most := stalledCallbacks
	if all.oneEnded {
		most, all.oneEnded = 1, false
	}
	for c := range all.watched.All() {
		if len(slow) >= most && all.underWay-all.watched.Len() >= manySlowCallbacks {
			all.timer.Reset(slowCallback)
			return slow
		}
		if left := c.began + slowCallback - now; left > 0 {
			all.timer.Reset(left)
			return slow
		}
		all.watched.Remove(&c.link)
		slow = append(slow, c.task)
	}
	all.timer = nil
	return slow
}
