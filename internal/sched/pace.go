package sched

import (
	"cmp"
	"time"

	"github.com/magpie/magpie/internal/sched/race"
	"github.com/magpie/magpie/internal/sched/shim"
)

// A pace sizes one worker's ranges by timing them. It takes a range's time to be a
// set-up plus a cost for each item. The set-up is what one item costs alone, less
// what it costs among many.
//
// Ranges are small, because cost can rise without warning and a running range
// cannot be shared. They are as much larger as it takes to pay for the set-up.
type pace struct {
	size   int // steps in the next range; 0 before newPace
	least  int // a range takes half of its stretch at most, but need not be smaller than this
	paying int // the size at which the set-up is affordable
	batch  int // how many ranges to time together

	since  time.Duration // when the clock was last read
	ranges int           // run since then
	items  int           // in those
	spent  float64       // the time of all ranges but the first, which has the cache misses
	done   int           // the items in those; -1 before the first

	fit       setUpFit
	opaque    bool    // the body cannot stop within a range
	hasSetUp  bool    // it may have a fixed cost for each
	usual     int     // the largest range that needs no set-up to justify it
	fairShare int     // the largest range that leaves enough for workers yet to come
	steps     float64 // in the whole loop
	insurance float64 // the set-up time that even a loop with no work may spend on small ranges
}

// Times in this file that are float64 are in nanoseconds.

func newPace(steps, width int, opaque, setUp bool) pace {
	p := pace{steps: float64(steps), size: 1, least: 1, batch: 1, done: -1, opaque: opaque, hasSetUp: opaque && setUp, fairShare: max(1, steps/(2*width))}
	if p.usual = p.fairShare; opaque {
		p.usual = max(1, steps/fewestRanges)
	}
	p.insurance = slowdown() * float64(bandInsurance) * float64(atStake(width))
	return p
}

// slowdown is how many times longer than usual it takes to take a range. The race
// detector slows that, though not by the clock of a synctest bubble.
func slowdown() float64 {
	if race.Enabled {
		if before := shim.Now(); shim.Now() != before {
			return 32
		}
	}
	return 1
}

func (p *pace) start() { p.since, p.ranges, p.items = shim.Now(), 0, 0 }

// restart precedes steps that may be unlike those timed so far.
func (p *pace) restart() {
	p.size = min(p.size, max(1, p.paying))
	p.least, p.batch = p.size, 1
}

// count adds a range, and reports whether a review is due.
func (p *pace) count(items int) bool {
	p.ranges++
	p.items += items
	return p.ranges >= p.batch
}

// stepTime returns the mean time of a step, or 0 if that is not known yet.
func (p *pace) stepTime() float64 {
	if p.spent <= float64(trustedTime) {
		return 0
	}
	return p.spent / float64(p.done)
}

// review sizes the next ranges by the last ones. left is what remains of w's stretch.
func (p *pace) review(w *Worker, left int) {
	now := shim.Now()
	took := float64(now - p.since)
	if p.done < 0 {
		p.done = 0
	} else {
		p.spent, p.done = p.spent+took, p.done+p.items
	}
	w.expectWorkUntil(now + time.Duration(min(p.stepTime()*float64(left), float64(time.Hour))))

	each, perItem, size := took/float64(p.ranges), took/float64(p.items), p.items/p.ranges
	if p.hasSetUp {
		perItem = p.fit.learn(each, perItem, size)
	}
	if p.opaque && took > 0 {
		p.paying = p.paysForSetUp(w, perItem)
	}
	p.resize(each, perItem)
	if p.hasSetUp && took > 0 && left >= 4 {
		p.probe(each, size, left, w.Width())
	}
	p.since, p.ranges, p.items = now, 0, 0
}

// probe changes the next size if the fit needs to see another. The last ranges had
// that size, and each took that long.
func (p *pace) probe(each float64, size, left, width int) {
	f := &p.fit
	workLeft := (each - f.setUp) / float64(size) * float64(left)
	// The more workers, the fewer set-ups each can spare.
	affordable := workLeft > max(f.setUp*float64(setUpsPerRange*width), float64(rangeTime))
	switch {
	case size == 1 && f.setUp == 0 && f.singles&(f.singles-1) == 0:
		// Two items show whether the time of one was set-up. Noise can hide that, so
		// the try is repeated, ever more seldom.
		p.size, p.least, p.batch = 2, 2, 1
		if each < float64(trustedTime) {
			p.batch = probeBatch
		}
	case size > 2 && !f.checked && f.setUp < float64(briefRange) && affordable:
		// A small set-up may be only the cache misses of the first ranges, so a loop that can
		// afford it times a few more. Without that, a costly 1% often takes twice as long.
		p.size, p.least, p.batch, f.checked = 1, 1, probeBatch, true
	}
}

// paysForSetUp returns the size of range at which the set-up is affordable.
func (p *pace) paysForSetUp(w *Worker, perItem float64) int {
	affordable := perItem / setUpsPerRange
	// A job that gets no helpers has no use for insurance. With it, 192 callers at once lose 20%.
	if w.job.needs.Load()&refused == 0 {
		affordable += p.insuranceFor(perItem)
	}
	size := stepsIn(max(p.fit.setUp, float64(leastSetUp)/float64(w.Width())), affordable)
	if !p.hasSetUp {
		return size
	}

	// A set-up that allocates costs far more than it shows, in collections, and one
	// smaller than an item hides in the noise. Allow for both while ranges stay short.
	generous := generousItems / atStake(w.Width())
	if p.fit.setUp > float64(trustedTime) {
		generous = max(generous, stepsIn(generousItems*p.fit.setUp, perItem))
	}
	return max(size, min(generous, p.fairShare/4, stepsIn(float64(generousRange), perItem)))
}

// insuranceFor returns the set-up time that a step may spend on keeping ranges small.
func (p *pace) insuranceFor(perItem float64) float64 {
	insurance := p.insurance / p.steps
	if perItem*p.steps > 2*float64(workPerHelper) {
		insurance = max(insurance, perItem*insuredShare)
	}
	// With a plain set-up, ranges could never be small enough to help.
	doubt := min(1, slowdown()*float64(plainSetUp)/p.fit.setUp)
	return insurance * doubt * doubt
}

// atStake weighs what a costly band in one range would lose. It grows steeply up to
// eight workers, since two can lose only half of their speed.
func atStake(width int) int {
	w := min(width, 8)
	return w * w * w
}

func (p *pace) resize(each, perItem float64) {
	// If the set-up is misjudged, all of the last range's time was in its items. So
	// a slow range only doubles.
	growth := min(max(2, stepsIn(float64(time.Millisecond), each)), maxGrowth)
	if p.size > 8 && each < 2*p.fit.setUp { // many items added little, which confirms it
		growth = maxGrowth
	}
	limit := int(min(int64(p.size)*int64(growth), longestLap))

	p.least = max(1, stepsIn(max(setUpsPerRange/4*p.fit.setUp, float64(briefRange)), perItem))
	forSetUp := min(p.paying, max(p.fairShare/2, p.least))
	forBalance := min(p.usual, stepsIn(float64(rangeTime), perItem))
	p.size, p.batch = max(1, min(limit, max(forSetUp, forBalance))), 1
	if each > 0 {
		p.batch = min(max(1, stepsIn(float64(rangeTime)/2, p.fit.setUp+perItem*float64(p.size))), largestBatch)
	}
}

// stepsIn returns how many steps of that cost fit in total.
func stepsIn(total, cost float64) int {
	if total >= cost*longestLap {
		return longestLap
	}
	return int(total / cost)
}

// A setUpFit estimates the fixed cost of a range.
type setUpFit struct {
	alone   float64 // the time of a range of one item; 0 before the first
	pair    float64 // that of the last range of two
	perItem float64 // that of an item in a larger range, with its share of the set-up
	setUp   float64
	checked bool // one-item ranges have been timed again, with warm caches
	singles int  // reviews of one-item ranges since larger ones last paid
}

// learn takes in ranges of that size, and returns the time to expect of an item.
func (f *setUpFit) learn(each, perItem float64, size int) float64 {
	if size > 1 {
		f.alone, f.perItem = min(f.alone, each), perItem
		f.setUp = max(0, f.alone-perItem)
		if size == 2 {
			f.pair = each
		} else if f.pair > 0 { // one slow item can look like a set-up, which a pair would then lack
			f.setUp = min(f.setUp, max(0, f.pair-2*(each-f.pair)/float64(size-2)))
		}
		if f.setUp > f.alone/4 || size > 2 {
			f.singles = 0
		}
		return perItem
	}
	// Noise only adds time, so the estimate falls at once and rises slowly.
	f.alone = min(each, 2*cmp.Or(f.alone, each))
	f.setUp = min(f.setUp, max(0, f.alone-f.perItem))
	if f.singles++; f.setUp > 0 {
		return f.perItem
	}
	return perItem
}
