package sched

import (
	"github.com/magpie/magpie/internal/sched/race"
	"github.com/magpie/magpie/internal/sched/shim"
)

// A setUpFit estimates the fixed cost of a range, such as that of making a buffer.
// That is what one item costs alone, less what it costs among many.
type setUpFit struct {
	time    float64 // the estimate
	single  float64 // the time of a range of one item; 0 before the first
	pair    float64 // the time of the last range of two
	perItem float64 // the time of an item in a larger range, with its share of the set-up
	singles int     // how often single items have been timed, since ranges were last larger than two
	checked bool    // single items have been timed again, with warm caches
}

// learn takes in ranges of that size, and returns the time to expect of an item.
func (f *setUpFit) learn(perRange, perItem float64, size int) float64 {
	if size == 1 {
		f.single = perRange
		f.time = min(f.time, max(0, f.single-f.perItem))
		if f.singles++; f.time > 0 {
			return f.perItem
		}
		return perItem
	}
	f.single, f.perItem = min(f.single, perRange), perItem
	f.time = max(0, f.single-perItem)
	if size == 2 {
		f.pair = perRange
		return perItem
	}
	// One slow item looks like a set-up, so take a second estimate from the pair and this range,
	// and keep the lower. Without that, a loop whose first item is slow takes 16% longer on 16 workers.
	if f.singles = 0; f.pair > 0 {
		f.time = min(f.time, max(0, f.pair-2*(perRange-f.pair)/float64(size-2)))
	}
	return perItem
}

// probe changes the next size if the fit needs to see another. The last ranges had that
// size and took perRange each, and left steps remain in the stretch.
func (p *pace) probe(perRange float64, size, left, width int) {
	f := &p.setUp
	workLeft := (perRange - f.time) / float64(size) * float64(left)
	// The more workers, the fewer set-ups each can afford.
	affordable := workLeft > max(f.time*float64(setUpsPerRange*width), float64(rangeTime))
	switch {
	case left < fewestToProbe:
	case size == 1 && f.time == 0 && f.singles&(f.singles-1) == 0:
		// Two items show whether the time of one was set-up. Noise can hide that, so the try is
		// repeated at each power of two. With one try, a noisy set-up costs up to 16% more.
		p.size, p.batch = 2, 1
		if perRange < float64(trustedTime) {
			p.batch = probeBatch
		}
	case size > 2 && !f.checked && f.time < float64(briefRange) && affordable:
		// A small set-up may be only the cache misses of the first ranges, so a loop that can
		// afford it times a few more. Without that, a costly 1% often takes twice as long.
		p.size, p.batch, f.checked = 1, probeBatch, true
	}
}

// affordableSize returns the size of range at which the set-up costs no more than the loop can afford.
func (p *pace) affordableSize(w *Worker, perItem float64) int {
	budget := perItem / setUpsPerRange
	// A job that gets no helpers has no use for balance. If it paid for that, 192 callers at once would lose 20%.
	if w.job.needs.Load()&refused == 0 {
		budget += p.balanceBudget(perItem, w.Width())
	}
	size := stepsIn(max(p.setUp.time, float64(leastSetUp)/float64(w.Width())), budget)
	if !p.hasSetUp {
		return size
	}

	// A set-up that allocates costs far more than it shows, in collections, and one
	// smaller than an item hides in the noise. Allow for both while ranges stay short.
	generous := generousItems / balanceWeight(w.Width())
	if p.setUp.time > slowdown()*float64(trustedTime) {
		generous = max(generous, stepsIn(generousItems*p.setUp.time, perItem))
	}
	return max(size, min(generous, p.fairShare/2, stepsIn(float64(generousRange), perItem)))
}

// balanceBudget returns the set-up time that each step may spend on keeping ranges small,
// so that costly items that come without warning can still be shared.
func (p *pace) balanceBudget(perItem float64, width int) float64 {
	budget := slowdown() * float64(balanceTime) * float64(balanceWeight(width)) / float64(p.steps)
	if perItem*float64(p.steps) > 2*float64(workPerHelper) {
		budget = max(budget, perItem*balanceShare)
	}
	// With a set-up that is plain to see, ranges could never be small enough to help.
	doubt := min(1, slowdown()*float64(plainSetUp)/p.setUp.time)
	return budget * doubt * doubt
}

// balanceWeight says how much there is to lose if all costly items land in one range. It
// grows steeply up to eight workers, since two can lose only half of their speed.
func balanceWeight(width int) int {
	w := min(width, 8)
	return w * w * w
}

// slowdown returns how many times longer than usual it takes to take a range. The race
// detector slows that, though not by the clock of a synctest bubble.
func slowdown() float64 {
	if race.Enabled && clockMovedSince(shim.Now()) {
		return raceSlowdown
	}
	return 1
}
