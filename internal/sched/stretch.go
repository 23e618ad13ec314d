package sched

import (
	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
)

// This file shares a loop among its members. It counts in steps: a step is one item,
// or one grain of items.
//
// Each member takes ranges from the front of its stretch. When that is empty it
// cuts off the back half of another's. So a range costs one atomic operation, not a
// fork, and all but the running ranges can be stolen.

// A stretch is the steps that one member has yet to run. Apart from bounds, its
// fields are its holder's alone.
type stretch[S any] struct {
	_      cpu.CacheLinePad
	bounds shim.Uint64 // its first step and its end, counted from the loop's base
	pace   pace
	part   part[S]
	parts  []part[S] // the finished parts, if the loop merges them
}

// mostSteps keeps both bounds of a stretch in one word. A longer loop is offered in
// pieces of that size, one after another.
const mostSteps = 1 << 30

func pack(lo, hi int) uint64            { return uint64(lo)<<32 | uint64(hi) }
func unpack(bounds uint64) (lo, hi int) { return int(bounds >> 32), int(uint32(bounds)) }

// share runs the loop on w and on any workers that join it.
func (l *Loop[S]) share(w *Worker) {
	total := Blocks{N: l.N, Size: max(1, l.Grain)}.Count()
	for l.offer = &l.firstOffer; ; l.offer = new(offer) {
		l.steps = min(total-l.base, mostSteps)
		l.host(w)
		if l.base += l.steps; l.base == total || l.skipped.Load() > 0 {
			return
		}
		l.front.Store(0)
	}
}

// host offers the current steps, and returns when they are done.
func (l *Loop[S]) host(w *Worker) {
	o, own := l.offer, &l.stretches.first
	o.since, o.byItem = shim.Now(), l.Items != nil && l.Grain == 0
	if l.perWorker {
		o.most = int64(w.Width())
	}
	own.take(w)
	if !l.InOrder {
		l.fill(&own.item, 0, l.steps)
	}
	o.host(w, l, func() {
		w.forks++
		w.job.signal(w)
		l.work(w, own, false)
	})
}

func (l *Loop[S]) serve(w *Worker, _ *listing, canEnd bool) {
	if own := l.stretches.claim(w, w.Width(), !l.perWorker); own != nil {
		l.work(w, own, canEnd)
	}
}

// work runs ranges until none is left or w has given way, and then releases its stretch.
func (l *Loop[S]) work(w *Worker, own *entry[stretch[S]], canEnd bool) {
	defer own.release()
	var ranges *siblings
	if w.meter != nil {
		w.meter.fork()
		ranges = w.meter.siblings(w.Width())
		defer ranges.end()
	}
	s := &own.item
	if s.pace.size == 0 {
		s.pace = newPace(l.steps, w.Width(), l.Items == nil, !l.NoSetUp)
	}
	for l.drain(w, s, ranges, canEnd) && (l.refill(w, s) || !l.offer.runDry(w)) {
	}
}

// needed reports whether the steps from lo up to hi are any, and are still wanted.
func (l *Loop[S]) needed(lo, hi int) bool {
	return lo < hi && (l.skipped.Load() == 0 || (l.base+lo)*max(1, l.Grain) < l.End())
}

// drain runs the ranges of s, and returns false if w has given way.
func (l *Loop[S]) drain(w *Worker, s *stretch[S], ranges *siblings, canEnd bool) bool {
	pace, state := &s.pace, s.part.state
	defer func() { s.part.state = state }()
	lo, lastHi := unpack(s.bounds.Load())
	if !l.needed(lo, lastHi) {
		return true
	}
	if l.Grain == 0 {
		pace.start()
	}
	for {
		bounds := s.bounds.Load()
		lo, hi := unpack(bounds)
		if !l.needed(lo, hi) {
			return true
		}
		size := min(pace.size, hi-lo)
		// Take at most half, so that a thief finds the rest. Without that, a loop whose
		// last 1% is costly takes 20% longer.
		if half := (hi - lo) / 2; !l.InOrder && half >= pace.brief {
			size = min(size, half)
		}
		if !s.bounds.CompareAndSwap(bounds, pack(lo+size, hi)) {
			continue
		}
		s.part.begun = true // only now, since a thief may have taken the whole stretch
		ranges.next(size)
		first, timed := l.base+lo, l.Grain == 0
		switch {
		case l.Grain > 0:
			first *= l.Grain
			state = l.runWhole(w, state, first, first+min(l.Grain, l.N-first))
		case l.Items == nil:
			state = l.Body(w, state, first, first+size)
		default:
			var next int
			if state, next = l.Items(w, state, first, first+size); Roused(w) {
				l.putBack(w, s, first+size-next)
				timed = false
			}
		}
		// A steal from s may mean that the ranges have turned slow, so it brings the
		// review forward. Without that, a costly 1% of a loop can take 2.5 times as long.
		if timed && (pace.count(size) || hi != lastHi || l.InOrder) {
			pace.review(w, hi-lo-size)
			l.recruit(w, s)
		}
		lastHi = hi
		if w.leaves++; w.attend(canEnd) {
			return false
		}
	}
}

// recruit works out from the first stretch how many workers the loop is worth, and starts
// some of them whenever that has doubled. A job of two workers needs none of this, since
// it called its only helper when the loop began.
func (l *Loop[S]) recruit(w *Worker, s *stretch[S]) {
	if w.Width() <= 2 || s != &l.stretches.first.item || s.pace.stepTime() == 0 {
		return
	}
	useful := 1 + stepsIn(s.pace.stepTime()*float64(l.steps), float64(workPerHelper))
	if int64(useful) < 2*l.offer.useful.Load() {
		return
	}
	l.offer.useful.Store(int64(useful))
	if j := w.job; !j.full.Load() && j.needs.Load()&refused == 0 && j.recruitQuickly(0, useful) {
		s.pace.start()
	}
}

// putBack returns the last steps of a range to the front of s, for an idle worker
// that has asked. A plain addition will do, because thieves only ever move the end.
func (l *Loop[S]) putBack(w *Worker, s *stretch[S], steps int) {
	w.renewCredit()
	s.pace.restart()
	s.pace.start()
	if steps > 0 {
		s.bounds.Add(-pack(steps, 0))
		l.offer.replenish(w)
	}
}

// refill gives the empty stretch s more steps, and reports whether it found any.
func (l *Loop[S]) refill(w *Worker, s *stretch[S]) bool {
	lo, hi := l.takeFront(w, s)
	if lo == hi {
		if lo, hi = l.cut(w); lo == hi {
			return false
		}
		s.pace.restart()
	}
	l.fill(s, lo, hi)
	// A member that looked while these steps were in no stretch has missed them.
	if hi-lo > 1 {
		l.offer.replenish(w)
	}
	return true
}

// fill gives s new steps, which start a new part unless the states belong to workers.
func (l *Loop[S]) fill(s *stretch[S], lo, hi int) {
	if !l.perWorker {
		if s.part.begun && l.Merge != nil {
			s.parts = append(s.parts, s.part)
		}
		s.part = part[S]{from: l.base + lo}
	}
	s.bounds.Store(pack(lo, hi))
}

// frontNeeded reports whether a loop that is InOrder has steps to run that are in no stretch.
func (l *Loop[S]) frontNeeded() bool {
	return l.InOrder && l.needed(int(min(l.front.Load(), int64(l.steps))), l.steps)
}

// takeFront returns the next range of a loop that is InOrder, or else an empty one.
func (l *Loop[S]) takeFront(w *Worker, s *stretch[S]) (lo, hi int) {
	if !l.frontNeeded() {
		return 0, 0
	}
	size := int64(s.pace.size)
	end := l.front.Add(size)
	lo, hi = int(min(end-size, int64(l.steps))), int(min(end, int64(l.steps)))
	if lo < hi && !s.part.begun && s != &l.stretches.first.item { // a new member's first range counts as a steal
		w.forks++
		w.noteSteal(&l.stretches.first.row)
	}
	return lo, hi
}

// cut removes and returns the back half of the longest of a few stretches. It rounds
// up, so it takes a last step too.
func (l *Loop[S]) cut(w *Worker) (lo, hi int) {
	for {
		var longest *entry[stretch[S]]
		seen := 0
		l.stretches.find(func(e *entry[stretch[S]]) bool {
			from, to := unpack(e.item.bounds.Load())
			if !l.needed(from, to) {
				return l.offer.dry.Load()
			}
			if seen++; longest == nil || to-from > hi-lo {
				longest, lo, hi = e, from, to
			}
			return seen == comparedStretches
		})
		if longest == nil {
			return 0, 0
		}
		// Its holder has probably moved on meanwhile.
		bounds := longest.item.bounds.Load()
		lo, hi = unpack(bounds)
		if mid := (lo + hi) / 2; lo < hi && longest.item.bounds.CompareAndSwap(bounds, pack(lo, mid)) {
			w.forks++
			w.noteSteal(&longest.row)
			return mid, hi
		}
	}
}

func (l *Loop[S]) waiting() bool {
	return l.frontNeeded() || l.stretches.find(func(e *entry[stretch[S]]) bool { return l.needed(unpack(e.item.bounds.Load())) }) != nil
}

func (l *Loop[S]) someMember() *shim.Pointer[Worker] {
	if e := l.stretches.at(shim.IntN(l.stretches.size())); e != nil {
		return &e.holder
	}
	return nil
}
