package sched

import (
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
	size  int // steps in the next range; 0 before newPace
	least int // a range takes half of its stretch at most, but need not be smaller than this

	// What has run since the clock was read, and how many ranges to run in all.
	since                time.Duration
	ranges, items, batch int

	// Estimates, in nanoseconds.
	alone   float64 // a range of one item; 0 before the first
	perItem float64 // an item in a larger range, with its share of the set-up
	setUp   float64
	singles int // reviews in a row of one-item ranges
	grown   int // reviews in a row of larger ones

	opaque    bool    // the body may have a set-up, and cannot stop within a range
	usual     int     // the largest range that needs no set-up to justify it
	fairShare int     // the largest range that leaves enough for workers yet to come
	allowance float64 // the set-up time for each step that even a loop with no work may spend
}

func newPace(steps, width int, opaque bool) pace {
	p := pace{size: 1, least: 1, batch: 1, opaque: opaque, fairShare: max(1, steps/(2*width))}
	if p.usual = p.fairShare; opaque {
		p.usual = max(1, steps/max(fewestRanges, 16*width))
	}
	// Small ranges insure against a costly band, and more workers have more to lose
	// by one: 0.3 µs of insurance for two, and 20 µs between eight or more.
	w := float64(min(width, 8))
	if p.allowance = 40 * w * w * w / float64(steps); race.Enabled {
		p.allowance *= 32 // the detector slows the taking of a range as much
	}
	return p
}

func (p *pace) start() { p.since, p.ranges, p.items = shim.Now(), 0, 0 }

// restart precedes steps that may be unlike those timed so far.
func (p *pace) restart() {
	p.size = min(p.size, max(1, p.paysForSetUp()))
	p.least, p.batch = p.size, 1
}

// count adds a range, and reports whether a review is due.
func (p *pace) count(items int) bool {
	p.ranges++
	p.items += items
	return p.ranges >= p.batch
}

// paysForSetUp returns the size of range at which the set-up is affordable.
func (p *pace) paysForSetUp() int { return stepsIn(p.setUp, p.allowance+p.perItem/setUpsPerRange) }

// stepsIn returns how many steps of that cost fit in total.
func stepsIn(total, cost float64) int {
	if total >= cost*longestLap {
		return longestLap
	}
	return int(total / cost)
}

// review sizes the next ranges by the last ones. left is what remains of w's stretch.
func (p *pace) review(w *Worker, left int) {
	now := shim.Now()
	took := float64(now - p.since)
	each, perItem, size := took/float64(p.ranges), took/float64(p.items), p.items/p.ranges
	if took > float64(trustedTime) && size > 1 {
		w.expectWorkUntil(now + time.Duration(min(perItem*float64(left), float64(time.Hour))))
	} else {
		w.expectWorkUntil(now)
	}
	wasProbe := p.singles > 0 && size == 2
	if p.opaque {
		p.estimate(each, perItem, size)
	}

	// If the set-up is misjudged, all of the last range's time was in its items. So
	// a slow range only doubles.
	growth := min(max(2, stepsIn(float64(time.Millisecond), each)), maxGrowth)
	limit := int(min(int64(max(size, p.size))*int64(growth), longestLap))
	if size == 1 && p.setUp > 0 {
		perItem = p.perItem // this was only a check on the set-up
	}
	p.least = max(1, stepsIn(max(4*p.setUp, float64(trustedTime)), perItem))
	forSetUp := min(p.paysForSetUp(), max(p.fairShare, p.least))
	p.size = max(1, min(limit, max(forSetUp, min(p.usual, stepsIn(float64(rangeTime), perItem)))))
	p.batch = 1
	if took > 0 {
		p.batch = min(max(1, stepsIn(float64(batchTime), perItem*float64(p.size))), largestBatch)
	}

	switch {
	case !p.opaque || took == 0 || left < 4:
	case size == 1 && p.setUp == 0 && p.singles&(p.singles-1) == 0,
		wasProbe && took < float64(trustedTime) && p.ranges == 1:
		// Two items show whether the time of one was set-up. Noise can hide that, so
		// the try is repeated, ever more seldom.
		p.size, p.least, p.singles, p.batch = 2, 2, max(1, p.singles), 1
		if each < float64(trustedTime) {
			p.batch = largestBatch / 4
		}
	case p.setUp > float64(rangeTime)/setUpsPerRange && p.grown%16 == 15:
		p.size, p.batch = 1, 1 // one slow item can look like a set-up
	}
	p.since, p.ranges, p.items = now, 0, 0
}

// estimate learns from ranges of that size, which took each nanoseconds.
func (p *pace) estimate(each, perItem float64, size int) {
	if size > 1 {
		p.alone, p.perItem = min(p.alone, each), perItem
		p.setUp = max(0, p.alone-perItem)
		if p.grown++; p.setUp > p.alone/4 || size > 2 {
			p.singles = 0
		}
		return
	}
	// Noise only adds time, so the estimate falls at once and rises slowly.
	if p.alone == 0 {
		p.alone = each
	}
	p.alone = min(each, 2*p.alone)
	p.setUp = min(p.setUp, max(0, p.alone-p.perItem))
	p.singles, p.grown = p.singles+1, 0
}
