package sched

import (
	"context"

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/deque"
	"github.com/magpie/magpie/internal/sched/race"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sched/trace"
)

// An idle worker makes this many attempts to steal before it gives up its seat.
// They are counted, not timed, because a synctest clock stands still.
const (
	patientSpins = 1 << 15
	crowdedSpins = 1 << 6 // with more workers than cores, a spinner may be keeping out the one it waits for
)

// A job is one outermost call and the helpers that work on it.
type job struct {
	// Fixed while the job runs.
	pool    *Pool
	width   int
	spins   int
	session *trace.Session
	onBlock func() (resume func())
	root    *Worker
	call    *call

	roster shim.Pointer[[]shim.Pointer[Worker]] // written under mu: whom to steal from
	ended  shim.Bool                            // written under mu
	_      cpu.CacheLinePad

	searching shim.Int64 // helpers that are starting or looking for work
	_         cpu.CacheLinePad

	mu       shim.Mutex
	run      uint64    // counts reuses of this struct, so that a late helper can tell
	present  int       // goroutines that still use this struct
	seated   int       // goroutines that are starting, searching, working or blocked
	lent     int       // those of them that have lent their seat
	borrowed int       // the pool's slots that the job holds
	vacant   []int     // unused places in the roster
	resting  []*Worker // for the next helper

	orphans   deque.Owner[*Group] // pushed under mu: tickets of workers that have left
	spareCall call
}

var restingJobs shim.Pool

func startJob(ctx context.Context, cfg *Config) *job {
	j, _ := restingJobs.Get().(*job)
	if j == nil {
		j = new(job)
		j.roster.Store(new([]shim.Pointer[Worker]))
	}
	if j.pool = cfg.Pool; j.pool == nil {
		j.pool = Default
	}
	j.pool.jobs.Add(1)
	j.width, j.spins = j.pool.Width(), patientSpins
	switch {
	case shim.Exploring:
		j.spins = 1
	case j.width == 1, j.pool.width > j.pool.cores:
		j.spins = crowdedSpins
	}
	j.onBlock = cfg.OnBlock
	j.present, j.seated = 1, 1
	j.call = newCall(ctx, &j.spareCall)

	if j.root == nil {
		j.root = newWorker(j)
		j.enroll(j.root)
	}
	j.root.call, j.root.meter = j.call, cfg.Meter
	j.root.renewCredit()
	if cfg.Recorder != nil {
		j.session = cfg.Recorder.Begin(j.pool.name)
		j.session.Enter(&j.root.row, trace.Working)
	}
	return j
}

// finish ends the job once its tasks are done. It does not wait for helpers,
// which can only be on their way out, but frees their slots for the next job.
func (j *job) finish() {
	if j.session != nil {
		j.session.End()
	}
	j.call.close()
	j.onBlock = nil
	j.root.rest()
	for j.root.tickets.Len() > 0 {
		j.root.tickets.Pop()
	}

	j.mu.Lock()
	j.run++
	j.call, j.spareCall = nil, call{}
	j.seated = 0
	j.settleSlots()
	if j.present > 1 {
		j.ended.Store(true)
	}
	j.unlockAndLeave()
}

// unlockAndLeave ends a goroutine's use of j. The last one keeps j for reuse.
func (j *job) unlockAndLeave() {
	j.present--
	last := j.present == 0
	j.mu.Unlock()
	// A job that once had a crowd of sleepers or spares is left to the collector.
	if !last || len(j.resting) > 2*j.width || len(*j.roster.Load()) > 4*j.width {
		return
	}
	for j.orphans.Len() > 0 {
		j.orphans.Pop()
	}
	if j.searching.Load() != 0 {
		j.searching.Store(0)
	}
	if j.ended.Load() {
		j.ended.Store(false)
	}
	if race.Enabled {
		// A Worker that is never reused can always tell that its call is over.
		j.unenroll(j.root)
		j.root, j.resting = nil, nil
	}
	j.pool, j.session = nil, nil
	restingJobs.Put(j)
}

// enroll shows w to thieves.
func (j *job) enroll(w *Worker) {
	if w.place >= 0 {
		return
	}
	if len(j.vacant) == 0 {
		old := *j.roster.Load()
		grown := make([]shim.Pointer[Worker], max(2, 2*len(old)))
		for i := range old {
			grown[i].Store(old[i].Load())
		}
		for i := len(grown) - 1; i >= len(old); i-- {
			j.vacant = append(j.vacant, i)
		}
		j.roster.Store(&grown)
	}
	last := len(j.vacant) - 1
	w.place, j.vacant = j.vacant[last], j.vacant[:last]
	(*j.roster.Load())[w.place].Store(w)
}

func (j *job) unenroll(w *Worker) {
	(*j.roster.Load())[w.place].Store(nil)
	j.vacant = append(j.vacant, w.place)
	w.place = -1
}

// waiting counts the frames and tickets that a helper could take, up to enough.
func (j *job) waiting(enough int) int {
	n := j.orphans.Len()
	roster := *j.roster.Load()
	for i := 0; i < len(roster) && n < enough; i++ {
		if w := roster[i].Load(); w != nil {
			n += w.frames.Len() + w.tickets.Len()
		}
	}
	return min(n, enough)
}
