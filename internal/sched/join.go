package sched

import (
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sched/trace"
)

// A frame is the part of a published half that does not depend on its type.
type frame struct {
	latch                        // opened by the thief, after its last write here
	run     func(*Worker)        // computes the half and stores its result
	call    *call                // the call that forked it
	thief   shim.Pointer[Worker] // set by the thief
	failure *failure             // written by the thief
}

type typedFrame[A, R any] struct {
	frame
	fn     func(*Worker, A) R
	arg    A
	result R // written by the thief
}

// Join publishes fn(b), computes fn(a), and then fn(b) too unless it was stolen.
// Its cost is its count of instructions, so the usual path makes no call but those two.
func Join[A, R any](w *Worker, fn func(*Worker, A) R, a, b A) (R, R) {
	frames, ok := w.lastFrames.(*shelf[typedFrame[A, R]])
	if !ok || frames.empty() {
		if w.meter != nil {
			return meterJoin(w, fn, a, b)
		}
		frames = stockFrames[A, R](w)
	}
	f := frames.next()
	f.fn, f.arg, f.call = fn, b, w.call
	if w.frames.Next() == &f.frame {
		w.frames.PushNext()
	} else {
		w.frames.Push(&f.frame)
	}
	w.forks++
	if w.credit.left--; w.credit.left <= 0 || w.job.wantsHelper(w) {
		w.followFork()
	}

	unsettled := f
	defer func() {
		if unsettled != nil {
			w.retract(&unsettled.frame)
			unsettled.release(frames)
		}
	}()
	ra := fn(w, a)
	// Thieves take the oldest frame first, so if f was stolen the deque is empty.
	reclaimed := w.frames.Claim() || w.frames.Contest() != nil
	w.followPop()
	if !reclaimed {
		w.awaitThief(&f.frame)
		return ra, f.result
	}
	unsettled = nil
	f.release(frames)
	return ra, fn(w, b)
}

// stockFrames returns w's shelf for such frames, with one ready to take.
func stockFrames[A, R any](w *Worker) *shelf[typedFrame[A, R]] {
	w.mustBeInCall()
	frames := shelfOf[typedFrame[A, R]](w)
	if frames.empty() {
		f := new(typedFrame[A, R])
		f.run = func(w *Worker) { f.result = f.fn(w, f.arg) }
		frames.items = append(frames.items, f)
	}
	w.lastFrames = frames
	return frames
}

func (f *typedFrame[A, R]) release(to *shelf[typedFrame[A, R]]) {
	var (
		arg    A
		result R
	)
	f.fn, f.arg, f.result, f.call = nil, arg, result, nil
	to.putBack()
}

func (w *Worker) followFork() {
	w.job.signal(w)
	if w.credit.left <= 0 {
		w.reviewCredit()
	}
}

func (w *Worker) followPop() {
	if w.credit.left <= 0 {
		w.keepReserve()
	}
}

// retract leaves f unstarted or finished, and ready for reuse. It runs no task,
// because a Goexit in one would cut short the deferred call that it runs in.
func (w *Worker) retract(f *frame) {
	if !f.isOpen() {
		reclaimed := w.frames.Pop() != nil
		w.followPop()
		if reclaimed {
			return
		}
		w.sleep(&f.latch)
	}
	f.failure = nil
	f.thief.Store(nil)
	f.reset()
}

// awaitThief waits for the stolen frame f and raises its failure, if any.
//
// Meanwhile it steals back from f's thief. The thief's deque was empty when it
// took f, so until f is done all in it descends from f. Nothing else may run on
// this stack: it could want a lock that a caller holds, or outlast f.
func (w *Worker) awaitThief(f *frame) {
	w.await(&f.latch, func() bool {
		thief := f.thief.Load()
		if thief == nil {
			return false
		}
		part, _ := thief.frames.Steal(func() bool { return !f.isOpen() })
		if part == nil {
			return false
		}
		w.runStolen(part, thief)
		return true
	})
	f.failure.raise()
}

func (w *Worker) runStolen(f *frame, victim *Worker) {
	victim.mode.Store(roused)
	f.thief.Store(w)
	w.noteSteal(victim)
	w.renewCredit()
	outer, returned := w.switchCall(f.call), false
	defer func() {
		if !returned {
			f.failure = newFailure(recover())
		}
		w.switchCall(outer)
		w.flushCounters()
		w.record(trace.Stealing)
		w.open(&f.latch)
	}()
	f.run(w)
	returned = true
}

func (w *Worker) noteSteal(victim *Worker) {
	w.job.pool.steals.Add(1)
	switch s := w.job.session; {
	case s == nil:
	case victim.job == w.job:
		s.Steal(&victim.row, &w.row)
	default:
		s.Steal(nil, &w.row)
	}
}
