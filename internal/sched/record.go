package sched

import (
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sched/trace"
)

// This file counts what a worker does for its pool's Stats, and records it if its job is traced.

func (w *Worker) counters() *counters { return &w.job.pool.counters[w.shard] }

func (w *Worker) flushCounters() {
	c := w.counters()
	w.leaves += w.forks
	flush(&c.forks, &w.forks)
	flush(&c.steals, &w.steals)
	flush(&c.failedSteals, &w.failedSteals)
}

func flush(to *shim.Uint64, count *uint64) {
	if *count != 0 {
		to.Add(*count)
		*count = 0
	}
}

// noteSteal counts a steal from the worker that has that row of the trace.
func (w *Worker) noteSteal(victim *shim.Int32) {
	w.steals++
	if s := w.job.session; s != nil {
		s.Steal(int(victim.Load()), int(w.row.Load()))
	}
}

func (w *Worker) record(state trace.State) {
	if s := w.job.session; s != nil && !w.gaveWay {
		s.Switch(int(w.row.Load()), state)
	}
}

func (w *Worker) enterTrace(state trace.State) {
	if s := w.job.session; s != nil {
		w.row.Store(int32(s.Enter(state)))
		if w.taskName != "" {
			s.NameTask(int(w.row.Load()), w.taskName)
		}
	}
}

// Traced reports whether w's job is being recorded.
func Traced(w *Worker) bool { return w.job.session != nil }

// NameTask gives a name to what w runs from now on, and returns the name before.
// w must be [Traced].
func NameTask(w *Worker, name string) (before string) {
	before, w.taskName = w.taskName, name
	w.job.session.NameTask(int(w.row.Load()), name)
	return before
}

// leaveTrace notes that w is about to sleep or end.
func (w *Worker) leaveTrace() {
	w.counters().parks.Add(1)
	w.record(trace.Asleep)
}
