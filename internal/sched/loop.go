package sched

import (
	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
)

// longestStretch keeps both bounds of a stretch in one word.
const longestStretch = 1 << 30

// Loop shares out the indexes below N. A worker takes chunks from the front of
// its stretch, and publishes one task that cuts off the back half of whatever is
// left. So a chunk costs one atomic operation, not a fork, and no slow index
// holds back more than its own chunk.
//
// Each stretch has a state, which starts as the zero S and goes through its chunks.
type Loop[S any] struct {
	N int
	// Grain is the size of every chunk but the last; 0 adapts to the cost.
	Grain int
	// Unit is the number of items that an index stands for; 0 means 1.
	Unit int
	// InOrder has all workers take from the front of one stretch, for searches.
	InOrder bool
	// NeverBlocks says that Chunk cannot call Block, so a lone worker has
	// nobody to publish to.
	NeverBlocks bool
	Chunk       func(w *Worker, state S, lo, hi int) S
	// Merge joins the states of neighbouring stretches. It may be nil.
	Merge func(left, right S) S

	do      doFunc[S]
	steps   int // N, or the number of grains in it
	base    int // the step that bounds count from
	limits  chunkLimits
	stopped shim.Bool
}

// For runs body over the indexes below n, in chunks of grain, or of a size that
// adapts if grain is 0.
func For(w *Worker, n, grain int, body func(w *Worker, lo, hi int)) {
	l := Loop[struct{}]{N: n, Grain: grain, Chunk: func(w *Worker, none struct{}, lo, hi int) struct{} {
		body(w, lo, hi)
		return none
	}}
	l.Run(w)
}

// Run runs the loop and returns its merged state.
func (l *Loop[S]) Run(w *Worker) (state S) {
	w.mustBeInCall()
	if l.N <= 0 {
		return state
	}
	if l.steps = l.N; l.Grain > 0 {
		l.steps = (l.N-1)/l.Grain + 1
	}
	if l.steps == 1 || l.NeverBlocks && l.Grain == 0 && w.Width() == 1 {
		return l.Chunk(w, state, 0, l.N)
	}
	do := Memo[doFunc[S]](w)
	if *do == nil {
		*do = doShare[S]
	}
	l.do = *do
	l.limits = limitsFor(l.steps, max(1, l.Unit), w.Width())
	for l.base = 0; l.base < l.steps; {
		size := min(l.steps-l.base, longestStretch)
		w.unhurried = l.Grain == 0 && !w.lastLoopWasLong
		state = l.merge(state, l.do(w, share[S]{loop: l, role: own, lo: 0, hi: size}))
		l.base += size
	}
	return state
}

// Stop skips the chunks that have not started. Run's result is then meaningless.
func (l *Loop[S]) Stop() { l.stopped.Store(true) }

func (l *Loop[S]) merge(left, right S) S {
	if l.Merge == nil || l.stopped.Load() {
		return left
	}
	return l.Merge(left, right)
}

// A stretch is a range of steps that shrinks from both ends.
type stretch struct {
	bounds shim.Uint64
	_      cpu.CacheLinePad
}

func pack(lo, hi int) uint64            { return uint64(lo)<<32 | uint64(hi) }
func unpack(bounds uint64) (lo, hi int) { return int(bounds >> 32), int(uint32(bounds)) }

// cut removes and returns the back half, which for one step is that step.
func (s *stretch) cut() (lo, hi int) {
	for {
		bounds := s.bounds.Load()
		lo, hi := unpack(bounds)
		if mid := (lo + hi) / 2; lo == hi || s.bounds.CompareAndSwap(bounds, pack(lo, mid)) {
			return mid, hi
		}
	}
}

// A share is one of the three things that a worker does in a loop.
type share[S any] struct {
	loop    *Loop[S]
	stretch *stretch
	lo, hi  int
	role    int
}

const (
	own    = iota // make a stretch of lo to hi, and drain it
	drain         // run the stretch's chunks
	assist        // take part of the stretch, and offer others the same
)

type doFunc[S any] func(*Worker, share[S]) S

func doShare[S any](w *Worker, p share[S]) (state S) {
	l := p.loop
	returned := false
	defer func() {
		if !returned {
			l.Stop()
		}
	}()
	offer := share[S]{loop: l, role: assist, stretch: p.stretch}
	switch p.role {
	case own:
		stretches := shelfOf[stretch](w)
		offer.stretch = stretches.take()
		defer stretches.putBack()
		offer.stretch.bounds.Store(pack(p.lo, p.hi))
		state = l.merge(Join(w, l.do, share[S]{loop: l, role: drain, stretch: offer.stretch}, offer))
	case drain:
		state = l.drain(w, p.stretch)
	case assist:
		if lo, hi := unpack(p.stretch.bounds.Load()); lo == hi || l.stopped.Load() {
			break
		}
		if l.InOrder {
			Join(w, l.do, share[S]{loop: l, role: drain, stretch: p.stretch}, offer)
		} else if lo, hi := p.stretch.cut(); lo < hi {
			back, beforeIt := Join(w, l.do, share[S]{loop: l, role: own, lo: lo, hi: hi}, offer)
			state = l.merge(beforeIt, back)
		}
	}
	returned = true
	return state
}

func (l *Loop[S]) drain(w *Worker, s *stretch) (state S) {
	pace := pace{allowance: 1, owesHurry: w.owesHurry}
	w.unhurried, w.owesHurry = false, false
	if l.Grain == 0 {
		pace.since = shim.Now()
	}
	began, leading := pace.since, false // leading: w began the loop
	var fan *meteredFan
	if w.meter != nil {
		fan = w.meter.fan(w.Width())
		defer fan.end()
	}
	for !l.stopped.Load() {
		bounds := s.bounds.Load()
		lo, hi := unpack(bounds)
		if lo == hi {
			break
		}
		toEnd := l.steps - l.base - lo
		size := min(pace.allowance, hi-lo, l.limits.at(toEnd, pace.brief))
		if !s.bounds.CompareAndSwap(bounds, pack(lo+size, hi)) {
			continue
		}
		leading = leading || lo == 0
		if lo+size < hi {
			w.job.signal(w)
		}
		if fan != nil {
			fan.next()
		}
		if first := l.base + lo; l.Grain > 0 {
			first *= l.Grain
			state = l.Chunk(w, state, first, first+min(l.Grain, l.N-first))
		} else {
			state = l.Chunk(w, state, first, first+size)
			if pace.advance(size) || l.limits.mustTime(size, toEnd) {
				pace.review(l.steps)
			}
		}
	}
	if l.Grain == 0 && leading {
		// The pace knows only the chunks that it timed, which may have been the cheap ones.
		w.lastLoopWasLong = pace.long || shim.Now()-began > longLoop
	}
	return state
}
