package sched

import (
	"github.com/magpie/magpie/internal/sched/goroutine"
	"github.com/magpie/magpie/internal/sched/shim"
)

// A frame is the part of a published half that does not depend on its type.
type frame struct {
	latch               // opened by the thief, after its last write here
	run   func(*Worker) // computes the half and stores its result
	origin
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
	if w.goroutine != goroutine.Current() {
		w.mustBeOwn()
	}
	frames, ok := w.lastFrames.(*shelf[typedFrame[A, R]])
	if !ok || frames.empty() {
		if w.meter != nil {
			return meterJoin(w, fn, a, b)
		}
		frames = stockFrames[A, R](w)
	}
	f := frames.next()
	f.fn, f.arg, f.origin = fn, b, origin{w.call, w.tag}
	if w.frames.Next() == &f.frame {
		w.frames.PushNext()
	} else {
		w.frames.Push(&f.frame)
	}
	w.forks++
	if w.credit.left--; w.credit.left <= 0 || w.job.needs.Load()&atFork != 0 {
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
	if w.job.needs.Load()&atJoin != 0 {
		w.attendSlowly(false)
	}
	// Thieves take the oldest frame first, so if f was stolen the deque is empty.
	reclaimed := w.frames.Claim() || w.frames.Contest() != nil
	if !reclaimed {
		w.awaitThief(&f.frame)
		return ra, f.result
	}
	unsettled = nil
	f.release(frames)
	if w.credit.phase == spent && w.keepReserve() {
		// The recursion ends with this half, and what follows may be unlike it.
		rb := fn(w, b)
		w.renewCredit()
		return ra, rb
	}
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
	f.fn, f.arg, f.result, f.origin = nil, arg, result, origin{}
	to.putBack()
}

func (w *Worker) followFork() {
	w.job.signal(w)
	w.attend(false)
	if w.credit.left <= 0 {
		w.reviewCredit()
	}
}

// retract leaves f unstarted or finished, and ready for reuse. It runs no task,
// because a Goexit in one would cut short the deferred call that it runs in.
func (w *Worker) retract(f *frame) {
	if !f.isOpen() {
		reclaimed := w.frames.Pop() != nil
		w.renewCredit()
		if reclaimed {
			return
		}
		w.sleepUntil(&f.latch)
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
	w.renewCredit()
	w.await(&f.latch, func() bool {
		thief := f.thief.Load()
		return thief != nil && w.takeFrom(thief, &f.latch, func() bool { return !f.isOpen() })
	})
	f.failure.raise()
}

func (w *Worker) runStolen(f *frame, victim *Worker) {
	victim.mode.Store(roused)
	f.thief.Store(w)
	w.noteSteal(&victim.row)
	w.endSearch(w.Width())
	w.runFor(f.origin, &f.latch, func() { f.run(w) }, func(failed *failure) {
		f.failure = failed
		w.open(&f.latch)
	})
}
