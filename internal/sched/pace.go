package sched

import (
	"time"

	"github.com/magpie/magpie/internal/sched/shim"
)

// ChunkTime is how long a chunk should take: long enough to hide the cost of
// taking it, short enough that no worker waits long for it.
const ChunkTime = 16 * time.Microsecond

const (
	maxGrowth = 8
	// Taking a chunk costs about a hundredth of briefChunk.
	briefChunk = 2 * time.Microsecond

	// A loop shorter than longLoop loses more to a helper, in wake-up and in
	// cache misses, than it gains.
	longLoop = 30 * time.Microsecond
	// A time shorter than trustedTime is mostly that of reading the clock.
	trustedTime = 500 * time.Nanosecond
)

// chunkLimits bound a chunk however cheap the items have been, because cost can
// rise without warning.
type chunkLimits struct {
	share       int // a costly run in the middle is still cut up,
	small       int // though not into fewer steps than this, if those are brief
	taper       int // a chunk is at most this fraction of the rest, and so is a costly tail
	watchedTail int // this near the end, each sizeable chunk is timed; 0 if the loop is too short to afford that
}

func limitsFor(steps, unit, width int) chunkLimits {
	const chunksPerWorker, smallChunk, manyItems = 64, 512, 8192
	c := chunkLimits{
		share: steps / chunksPerWorker / width,
		small: smallChunk / unit,
		// Tapering takes about taper × ln(steps) chunks, which a small loop on a wide pool cannot afford.
		taper: min(2*width, max(4, steps/max(1, 256/unit))),
	}
	if steps >= manyItems/unit {
		c.watchedTail = c.taper * max(c.share, c.small)
	}
	return c
}

// mustTime reports whether a chunk needs timing however cheap it should be. Several
// costly ones in a row would leave too little of the loop to make up for them.
func (c chunkLimits) mustTime(size, stepsToEnd int) bool {
	const sizeable = 16
	return size >= sizeable && stepsToEnd <= c.watchedTail
}

func (c chunkLimits) at(stepsToEnd, briefSteps int) int {
	return max(1, min(max(c.share, min(c.small, briefSteps)), stepsToEnd/c.taper))
}

// A pace is what a worker has learned about the cost of the steps at hand.
type pace struct {
	allowance int // steps expected to fit in ChunkTime
	brief     int // and in briefChunk
	done      int // steps run since the clock was read
	since     time.Duration
	long      bool // the whole loop looks worth a helper
	owesHurry bool // a helper was started, and not hurried
}

// advance reports whether a review is due: when briefChunk should have passed, or
// the allowance is ready to grow. So tiny loops seldom read the clock.
func (p *pace) advance(done int) bool {
	p.done += done
	return p.done > p.allowance/2 || p.done >= p.brief
}

func (p *pace) review(total int) {
	now := shim.Now()
	took := now - p.since
	p.long = took > trustedTime && float64(took)*float64(total) > float64(longLoop)*float64(p.done)
	if p.long && p.owesHurry {
		p.owesHurry = false
		hurry()
	}
	p.allowance = Allowance(p.done, took)
	if p.brief = p.allowance; took > trustedTime {
		p.brief = int(float64(p.done) * float64(briefChunk) / float64(took))
	}
	p.done, p.since = 0, now
}

// Allowance returns how many items to take on next, given how long the last ones took.
func Allowance(done int, took time.Duration) int {
	growth := min(maxGrowth, float64(ChunkTime)/float64(max(took, 1)))
	return int(min(max(1, growth*float64(done)), longestStretch))
}
