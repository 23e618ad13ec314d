package numsort

import (
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/numsort/vector"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// A part is a range of the input whose items all lie in lo…hi.
type part[E integer] struct {
	xs     []E
	lo, hi E
	// unlucky marks the large side of a bad split, whose own split is to halve
	// its range. So no input costs more than two extra passes for each bit.
	unlucky bool
}

func whole[E integer](xs []E) part[E] {
	lo, hi := sortkit.Limits[E]()
	return part[E]{xs: xs, lo: lo, hi: hi}
}

func sortIntegers[E integer](w *sched.Worker, xs []E) {
	p := whole(xs)
	if w == nil {
		p.sortSerial()
	} else {
		p.sortParallel(w, sortkit.Share(w, xs))
	}
}

// sortParallel sorts p, and shares each pass over more than share items.
func (p part[E]) sortParallel(w *sched.Worker, share int) {
	if p.lo == p.hi || w.Err() != nil {
		return
	}
	if len(p.xs) < sortkit.MinBlock {
		p.sortSerial()
		return
	}
	team := w
	if len(p.xs) <= share {
		team = nil
	}
	if p.sortByCounting(team) {
		return
	}
	guess, flat := samplePivot(p.xs)
	if flat || p.unlucky {
		if p.lo, p.hi = extremes(team, p.xs); p.lo == p.hi {
			return
		}
	}
	pivot := p.pivot(guess)
	left, right := p.cut(pivot, partition(team, p.xs, pivot))
	// Join takes far less stack than Do, and growing a stack holds up all below it.
	sched.Join(w, func(w *sched.Worker, side part[E]) (none struct{}) {
		side.sortParallel(w, share)
		return none
	}, left, right)
}

func (p part[E]) sortSerial() {
	if vector.Sorts[E]() {
		p.sortVector()
		return
	}
	for p.lo != p.hi && !sortShort(p.xs) && !p.sortByCounting(nil) {
		left, right := p.split()
		left.sortSerial()
		p = right
	}
}

func (p part[E]) sortVector() {
	for p.lo != p.hi {
		if len(p.xs) <= vector.Short[E]() {
			vector.Sort(p.xs)
			return
		}
		left, right := p.split()
		left.sortVector()
		p = right
	}
}

// split partitions p. It shares no closure with sortParallel, so a slice on the
// stack can stay there.
func (p part[E]) split() (left, right part[E]) {
	guess, flat := samplePivot(p.xs)
	if flat || p.unlucky {
		if p.lo, p.hi = sortkit.Extremes(p.xs); p.lo == p.hi {
			return left, right
		}
	}
	pivot := p.pivot(guess)
	return p.cut(pivot, partitionSerial(p.xs, pivot))
}

// pivot turns a guess at the median into a value that leaves each side a
// smaller range than p's.
func (p part[E]) pivot(guess E) E {
	switch {
	case p.unlucky:
		return p.lo + E(sortkit.Distance(p.lo, p.hi)/2) + 1
	case guess == p.lo:
		return guess + 1 // the copies of the least value become a part that is done
	}
	return guess
}

// cut returns the sides of p, whose first small items are those below pivot.
func (p part[E]) cut(pivot E, small int) (left, right part[E]) {
	least := len(p.xs) / sortkit.Lopsided
	return part[E]{p.xs[:small], p.lo, pivot - 1, !p.unlucky && len(p.xs)-small < least},
		part[E]{p.xs[small:], pivot, p.hi, !p.unlucky && small < least}
}

// samplePivot estimates the median of xs. flat hints that all items are equal.
func samplePivot[E integer](xs []E) (pivot E, flat bool) {
	if len(xs) >= sortkit.MinBlock {
		return medianOfSample(xs)
	}
	step := len(xs) / 9
	xs = xs[step/2:]
	a := median(xs[0], xs[3*step], xs[6*step])
	b := median(xs[step], xs[4*step], xs[7*step])
	c := median(xs[2*step], xs[5*step], xs[8*step])
	return median(a, b, c), (a^b)|(b^c) == 0
}

func median[E integer](a, b, c E) E { return max(min(a, b), min(max(a, b), c)) }

func medianOfSample[E integer](xs []E) (pivot E, flat bool) {
	var sample [sortkit.NumberSample]E
	sortkit.Sample(sample[:], xs)
	if vector.Sorts[E]() {
		vector.Sort(sample[:])
	} else {
		sortkit.InsertionSort(sample[:])
	}
	return sample[len(sample)/2], sample[0] == sample[len(sample)-1]
}

// extremes returns the least and the greatest item of xs, which is not empty.
func extremes[E integer](w *sched.Worker, xs []E) (lo, hi E) {
	if w == nil {
		return sortkit.Extremes(xs)
	}
	return extremesOfPieces(w, xs, sortkit.Extremes)
}

func extremesOfPieces[E integer](w *sched.Worker, xs []E, of func([]E) (lo, hi E)) (lo, hi E) {
	pieces := sortkit.Pieces(w, len(xs))
	found := make([]E, 2*pieces.Count())
	pieces.Each(w, func(i, lo, hi int) { found[2*i], found[2*i+1] = of(xs[lo:hi]) })
	return sortkit.Extremes(found)
}
