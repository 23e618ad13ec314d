package sched

import (
	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
)

// A lap is the shared state of a loop, over at most longestLap steps. A step is an
// item, or a grain of them.
//
// Each member takes ranges from the front of its stretch. When that is empty it
// cuts off the back half of another's. So a range costs one atomic operation, not a
// fork, and all but the running ranges can be stolen.
type lap[S any] struct {
	loop        *Loop[S]
	base, steps int // steps are counted from base
	offer       offer
	front       shim.Int64 // the first step that is in no stretch; steps, unless the loop is InOrder
	stretches   roster[stretch[S]]
}

// A stretch is a range of steps that shrinks from both ends. Apart from bounds, its
// fields are its holder's alone.
type stretch[S any] struct {
	_      cpu.CacheLinePad
	bounds shim.Uint64
	pace   pace
	part   part[S]
	parts  []part[S] // those before it
}

func pack(lo, hi int) uint64            { return uint64(lo)<<32 | uint64(hi) }
func unpack(bounds uint64) (lo, hi int) { return int(bounds >> 32), int(uint32(bounds)) }

func (p *lap[S]) run(w *Worker, l *Loop[S], base, steps int) {
	p.loop, p.base, p.steps, p.offer.byItem = l, base, steps, l.Items != nil && l.Grain == 0
	if l.perWorker {
		p.offer.most = int64(w.Width())
	}
	own := &p.stretches.first
	own.take(w)
	p.offer.since = shim.Now()
	if !l.InOrder {
		p.front.Store(int64(steps))
		own.item.part.from = base
		own.item.bounds.Store(pack(0, steps))
	}
	p.offer.host(w, p, func() {
		w.forks++
		w.job.signal(w)
		p.work(w, own, false)
	})
	p.offer.failure.Load().raise()
}

// successor returns the next lap. That takes over any states that belong to workers.
func (p *lap[S]) successor(w *Worker, collect func(*stretch[S])) *lap[S] {
	next := new(lap[S])
	if !p.loop.perWorker {
		p.each(collect)
		return next
	}
	i := 0
	p.each(func(s *stretch[S]) {
		next.stretches.allocate(i, w.Width(), false).item.part = s.part
		i++
	})
	next.stretches.added.Store(int64(i - 1))
	return next
}

func (p *lap[S]) each(f func(*stretch[S])) {
	for i := range p.stretches.size() {
		if e := p.stretches.at(i); e != nil {
			f(&e.item)
		}
	}
}

func (p *lap[S]) serve(w *Worker, _ *listing, canEnd bool) {
	if own := p.stretches.claim(w, w.Width(), !p.loop.perWorker); own != nil {
		p.work(w, own, canEnd)
	}
}

func (p *lap[S]) work(w *Worker, own *entry[stretch[S]], canEnd bool) {
	defer own.release()
	var fan *meteredFan
	if w.meter != nil {
		m := w.meter
		m.fork()
		m.depth++
		defer func() { m.depth-- }()
		fan = m.fan(w.Width())
		defer fan.end()
	}
	s := &own.item
	if s.pace.size == 0 {
		s.pace = newPace(p.steps, w.Width(), p.loop.Items == nil, !p.loop.NoSetUp)
	}
	for p.drain(w, s, fan, canEnd) && (p.refill(w, s) || !p.offer.runDry(w)) {
	}
}

// needed reports whether the steps from lo up to hi are any, and are still wanted.
func (p *lap[S]) needed(lo, hi int) bool {
	return lo < hi && (p.loop.skipped.Load() == 0 || (p.base+lo)*max(1, p.loop.Grain) < p.loop.End())
}

// drain runs the ranges of s, and returns false if w has given way.
func (p *lap[S]) drain(w *Worker, s *stretch[S], fan *meteredFan, canEnd bool) bool {
	l, pace, state := p.loop, &s.pace, s.part.state
	defer func() { s.part.state = state }()
	lo, end := unpack(s.bounds.Load())
	if !p.needed(lo, end) {
		return true
	}
	if l.Grain == 0 {
		pace.start()
	}
	for {
		bounds := s.bounds.Load()
		lo, hi := unpack(bounds)
		if !p.needed(lo, hi) {
			return true
		}
		size := min(pace.size, hi-lo)
		if !l.InOrder && (hi-lo)/2 >= pace.least {
			size = min(size, (hi-lo)/2)
		}
		if !s.bounds.CompareAndSwap(bounds, pack(lo+size, hi)) {
			continue
		}
		s.part.begun = true // only now, since a thief may have taken the whole stretch
		if fan != nil {
			fan.next(size)
		}
		first := p.base + lo
		switch {
		case l.Grain > 0:
			first *= l.Grain
			state = l.runWhole(w, state, first, first+min(l.Grain, l.N-first))
		case l.Items == nil:
			state = l.Body(w, state, first, first+size)
		default:
			var next int
			if state, next = l.Items(w, state, first, first+size); Roused(w) {
				p.giveBack(w, s, next-p.base, lo+size)
				size = 0
			}
		}
		// A steal from s may mean that this range was slow.
		if l.Grain == 0 && size > 0 && (pace.count(size) || hi != end || l.InOrder) {
			if pace.review(w, hi-lo-size); w.Width() > 2 && s == &p.stretches.first.item && pace.stepTime() > 0 {
				p.staffFor(w, pace)
			}
		}
		end = hi
		if w.steps++; w.attend(canEnd) {
			return false
		}
	}
}

// staffFor works out how many workers the lap is worth, and starts some of them whenever
// that has doubled.
func (p *lap[S]) staffFor(w *Worker, pace *pace) {
	useful := min(1+stepsIn(pace.stepTime()*float64(p.steps), float64(workPerHelper)), 4*w.Width())
	if int64(useful) < 2*p.offer.useful.Load() {
		return
	}
	p.offer.useful.Store(int64(useful))
	j := w.job
	if !j.full.Load() && j.needs.Load()&refused == 0 && j.recruitQuickly(useful, 0, fanOut) {
		pace.start()
	}
}

// giveBack returns the steps from next up to end to the front of s, for an idle
// worker that has asked. Thieves never move that front.
func (p *lap[S]) giveBack(w *Worker, s *stretch[S], next, end int) {
	w.renewCredit()
	s.pace.restart()
	s.pace.start()
	if next < end {
		s.bounds.Add(-(uint64(end-next) << 32))
		p.offer.replenish(w)
	}
}

// refill gives the empty stretch s more steps, and reports whether it found any.
func (p *lap[S]) refill(w *Worker, s *stretch[S]) bool {
	lo, hi := p.takeFront(w, s)
	if lo >= hi {
		if lo, hi = p.cut(w); lo == hi {
			return false
		}
		s.pace.restart()
	}
	if l := p.loop; !l.perWorker {
		if s.part.begun && l.Merge != nil {
			s.parts = append(s.parts, s.part)
		}
		s.part = part[S]{from: p.base + lo}
	}
	s.bounds.Store(pack(lo, hi))
	// Steps on the move may have been missed by a member that looked meanwhile.
	if hi-lo > 1 {
		p.offer.replenish(w)
	}
	return true
}

func (p *lap[S]) frontNeeded() bool {
	return p.needed(int(min(p.front.Load(), int64(p.steps))), p.steps)
}

func (p *lap[S]) takeFront(w *Worker, s *stretch[S]) (lo, hi int) {
	if !p.loop.InOrder || !p.frontNeeded() {
		return 0, 0
	}
	size := s.pace.size
	end := p.front.Add(int64(size))
	lo, hi = int(min(end-int64(size), int64(p.steps))), int(min(end, int64(p.steps)))
	if lo < hi && !s.part.begun && s != &p.stretches.first.item {
		w.forks++
		w.noteSteal(&p.stretches.first.row)
	}
	return lo, hi
}

// cut removes and returns the back half of the longest of a few stretches. Of one
// step, the half is that step.
func (p *lap[S]) cut(w *Worker) (lo, hi int) {
	for {
		var longest *entry[stretch[S]]
		seen := 0
		p.stretches.find(func(e *entry[stretch[S]]) bool {
			from, to := unpack(e.item.bounds.Load())
			if !p.needed(from, to) {
				return p.offer.dry.Load()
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

func (p *lap[S]) waiting() bool {
	return p.frontNeeded() || p.stretches.find(func(e *entry[stretch[S]]) bool { return p.needed(unpack(e.item.bounds.Load())) }) != nil
}

func (p *lap[S]) stop() { p.loop.Stop() }

func (p *lap[S]) someMember() *shim.Pointer[Worker] {
	if e := p.stretches.at(shim.IntN(p.stretches.size())); e != nil {
		return &e.holder
	}
	return nil
}
