package sched

import (
	"time"

	"github.com/magpie/magpie/internal/sched/shim"
)

// A pace sizes the ranges of one member of a loop, by timing them.
//
// Ranges are small, because the cost of items can rise without warning and a running
// range cannot be shared. They are as much larger as it takes to pay for the set-up,
// the fixed cost of a range, which setup.go estimates. Times that are float64 are in nanoseconds.
type pace struct {
	size  int // steps in the next range; 0 before newPace
	brief int // a range this small is not worth cutting
	batch int // how many ranges to time together

	// The ranges since the clock was last read.
	since         time.Duration
	ranges, items int

	// All ranges but the first, which has the cache misses.
	warm       bool
	totalTime  float64
	totalItems int

	setUp    setUpFit
	forSetUp int // the size at which the set-up is affordable

	// These are fixed for the loop.
	steps       int
	indivisible bool // the body cannot stop within a range
	hasSetUp    bool // the body itself may have a set-up, besides that of taking a range
	forBalance  int  // the largest range, unless the set-up needs more
	fairShare   int  // half of an even share, which leaves enough for workers yet to come
}

func newPace(steps, width int, indivisible, hasSetUp bool) pace {
	p := pace{size: 1, brief: 1, batch: 1, steps: steps, indivisible: indivisible, hasSetUp: indivisible && hasSetUp, fairShare: max(1, steps/(2*width))}
	if p.forBalance = p.fairShare; indivisible {
		p.forBalance = max(1, steps/fewestRanges)
	}
	return p
}

func (p *pace) start() { p.since, p.ranges, p.items = shim.Now(), 0, 0 }

// restart makes the ranges small again, for steps that may be unlike those timed so far.
// Without it, a costly 1% of a loop takes up to three times as long on 16 workers.
func (p *pace) restart() { p.size, p.batch = min(p.size, max(1, p.forSetUp)), 1 }

// count adds a range, and reports whether a review is due.
func (p *pace) count(items int) bool {
	p.ranges++
	p.items += items
	return p.ranges >= p.batch
}

// stepTime returns the mean time of a step, or 0 if that is not known yet.
func (p *pace) stepTime() float64 {
	if p.totalTime <= float64(trustedTime) {
		return 0
	}
	return p.totalTime / float64(p.totalItems)
}

// review sizes the next ranges by the last ones. left is what remains of w's stretch.
func (p *pace) review(w *Worker, left int) {
	now := shim.Now()
	took := float64(now - p.since)
	if p.warm {
		p.totalTime, p.totalItems = p.totalTime+took, p.totalItems+p.items
	}
	p.warm = true
	w.expectWorkUntil(now + time.Duration(min(p.stepTime()*float64(left), float64(time.Hour))))

	perRange, perItem, size := took/float64(p.ranges), took/float64(p.items), p.items/p.ranges
	if p.hasSetUp {
		perItem = p.setUp.learn(perRange, perItem, size)
	}
	if p.indivisible && took > 0 {
		p.forSetUp = p.affordableSize(w, perItem)
	}
	p.resize(perItem)
	if p.hasSetUp && took > 0 {
		p.probe(perRange, size, left, w.Width())
	}
	p.since, p.ranges, p.items = now, 0, 0
}

// resize chooses the size and the batch for items that take that long.
func (p *pace) resize(perItem float64) {
	// A set-up may be a slow item in disguise, so it earns half of a fair share at most.
	// Only a range too brief to be worth cutting is larger.
	p.brief = max(1, stepsIn(max(fewestSetUps*p.setUp.time, float64(briefRange)), perItem))
	forSetUp := min(p.forSetUp, max(p.fairShare/2, p.brief))
	forBalance := min(p.forBalance, stepsIn(float64(rangeTime), perItem))
	limit := int(min(int64(p.size)*maxGrowth, mostSteps))
	p.size, p.batch = max(1, min(limit, max(forSetUp, forBalance))), 1
	if perItem > 0 {
		p.batch = min(max(1, stepsIn(float64(rangeTime)/2, p.setUp.time+perItem*float64(p.size))), largestBatch)
	}
}

// stepsIn returns how many steps of that cost fit in total.
func stepsIn(total, cost float64) int {
	if total >= cost*mostSteps {
		return mostSteps
	}
	return int(total / cost)
}
