package sched

import (
	"cmp"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sched/trace"
)

// An offer is work that any number of workers can join: a loop or a scope. Unlike
// a frame it is not used up by a thief, so members can come and go.
//
// A member that finds nothing marks the offer dry and then looks again. Whoever
// adds work does that and then clears the mark. So once the last member has left
// a dry offer, nothing is left of it.
type offer struct {
	job *job
	origin
	under  *latch // what the work around the offer will open; whoever waits for that may join
	source source
	// byItem says that a roused member puts back the rest of its range.
	byItem bool
	since  time.Duration // when a loop began; 0 for a scope
	most   int64         // the most members that it can use; 0 for any number
	home   listing       // the owner's listing
	useful shim.Int64    // how many workers the work is likely to be worth; 0 if that is not known
	dry    shim.Bool     // no work was waiting when a member last looked
	_      cpu.CacheLinePad

	members  shim.Int64 // at or above noMoreMembers once the last has left
	finished latch
	failure  shim.Pointer[failure]
	_        cpu.CacheLinePad
}

const noMoreMembers = 1 << 40

// A source is the work behind an offer.
type source interface {
	// serve works until the offer is dry, or w has given way.
	serve(w *Worker, at *listing, canEnd bool)
	// waiting reports whether any work could be taken.
	waiting() bool
	// Stop drops the work that has not started.
	Stop()
	// someMember returns the holder of a random stretch, or nil. While a worker is
	// that holder, all of its frames belong to this work.
	someMember() *shim.Pointer[Worker]
}

// A listing shows an offer to those who look at one of its members.
type listing struct {
	*offer
	outer  *listing // the offer that the member joined before, and is still in
	frames uint64   // the member's frames below this index are older than the offer
	lane   *lane    // the member's alone: its lane, in a scope
}

// hasRoom reports whether one more member could find work.
func (o *offer) hasRoom() bool { return !o.dry.Load() && (o.most == 0 || o.members.Load() < o.most) }

// isYoungFor reports whether o is a loop that is so new that it may well end before w has joined it.
func (o *offer) isYoungFor(w *Worker) bool {
	if o.since == 0 { // a scope
		return false
	}
	now := shim.Now()
	age := now - o.since
	switch useful := o.useful.Load(); {
	case age <= 0, now == w.began: // where the clock stands still, o would never age
		return false
	case age >= youngLoop && age < 2*workPerHelper && useful != 0:
		// Without this, Filter's brief second loop draws every idle worker, and misses its target on 192 simulated cores.
		return o.members.Load() >= useful
	}
	return age < youngLoop
}

// oldestOffer returns the outermost of w's offers that has work for j, or nil.
func (w *Worker) oldestOffer(j *job, under *latch) (oldest *listing) {
	for l := w.offers.Load(); l != nil; l = l.outer {
		if l.job == j && (under == nil || l.under == under) && !l.dry.Load() {
			oldest = l
		}
	}
	return oldest
}

func (w *Worker) hasWaiting(j *job) bool {
	for l := w.offers.Load(); l != nil; l = l.outer {
		if l.job == j && l.hasRoom() && l.members.Load() < noMoreMembers {
			return true
		}
	}
	return w.frames.Len() > 0
}

// askForItems rouses w if it may be in the middle of a range that it could share.
// w then publishes the rest of that range.
func (w *Worker) askForItems() {
	if l := w.offers.Load(); l != nil && l.byItem {
		w.rouse()
	}
}

// host makes w the offer's owner and first member, calls work, and waits for the
// other members. A panic in work passes through as it is, and another member's is raised.
func (o *offer) host(w *Worker, s source, work func()) {
	o.job, o.origin, o.under, o.source = w.job, origin{w.call, w.tag}, w.within, s
	o.home = listing{offer: o, outer: w.offers.Load(), frames: w.frames.End()}
	o.members.Store(1)
	w.offers.Store(&o.home)
	member, returned := true, false
	defer func() {
		if !returned {
			s.Stop()
			if member {
				o.leave(w)
			}
			w.sleepUntil(&o.finished)
		}
		w.offers.Store(o.home.outer)
	}()
	work()
	for {
		member = false
		if o.leave(w); !o.finished.isOpen() {
			w.await(&o.finished, func() bool { return o.visit(w, false) || o.helpAMember(w) })
		}
		if o.dry.Load() {
			break
		}
		// The last member gave way, and left work behind.
		o.finished.reset()
		o.members.Store(1)
		member = true
		o.job.signal(w)
		s.serve(w, &o.home, false)
	}
	returned = true
	o.failure.Load().raise()
}

// helpAMember lets the waiting owner steal what a member has forked. Without it, a
// loop over three short recursions takes 15% longer. A thief's own deque must be empty, so
// that those who wait for it in turn find only their own work there.
func (o *offer) helpAMember(w *Worker) bool {
	holder := o.source.someMember()
	if holder == nil || w.frames.Len() > 0 {
		return false
	}
	member := holder.Load()
	return member != nil && w.takeFrom(member, &o.finished, func() bool { return holder.Load() == member })
}

// visit works on the offer as a new member, and reports whether it could join.
func (o *offer) visit(w *Worker, canEnd bool) bool {
	if !o.hasRoom() || o.members.Add(1) >= noMoreMembers {
		return false
	}
	w.endSearch(cmp.Or(int(o.useful.Load()), w.Width()))
	at := &listing{offer: o, outer: w.offers.Load(), frames: w.frames.End()}
	w.offers.Store(at)
	w.runFor(o.origin, &o.finished, func() { o.source.serve(w, at, canEnd) }, func(failed *failure) {
		if failed != nil {
			o.failure.CompareAndSwap(nil, failed)
			o.source.Stop()
		}
		w.offers.Store(at.outer)
		o.leave(w)
	})
	return true
}

// runFor runs work that w took from another worker. Then it calls
// done, even after a panic or a Goexit. done is what opens the latch.
func (w *Worker) runFor(from origin, opens *latch, work func(), done func(*failure)) {
	w.renewCredit()
	outer, outerLatch, returned := origin{w.switchCall(from.call), w.tag}, w.within, false
	w.switchTag(from.tag)
	w.within = opens
	defer func() {
		var failed *failure
		if !returned {
			failed = newFailure(recover())
		}
		w.switchCall(outer.call)
		w.switchTag(outer.tag)
		w.within = outerLatch
		w.flushCounters()
		w.record(trace.Stealing)
		done(failed)
	}()
	work()
	returned = true
}

// leave ends a membership, and finishes the offer if that was the last. If another worker
// joins between the two operations, that one finishes the offer when it leaves.
func (o *offer) leave(w *Worker) {
	if o.members.Add(-1) == 0 && o.members.CompareAndSwap(0, noMoreMembers) {
		w.open(&o.finished)
	}
}

// runDry follows a look that found no work, and reports whether the member may leave.
func (o *offer) runDry(w *Worker) bool {
	if o.dry.Load() || o.dry.Swap(true) || !o.source.waiting() {
		return true
	}
	o.replenish(w)
	return false
}

// replenish follows the adding of work.
func (o *offer) replenish(w *Worker) {
	if o.dry.Load() {
		o.dry.Store(false)
	}
	o.job.signal(w)
}
