package sched

// Blocks cuts N items into blocks of Size, of which the last may be shorter.
// The cuts do not depend on the number of workers or on timing.
type Blocks struct{ N, Size int }

// Count returns the number of blocks.
func (p Blocks) Count() int { return p.N/p.Size + min(1, p.N%p.Size) }

// Bounds returns the items of block b.
func (p Blocks) Bounds(b int) (lo, hi int) {
	lo = b * p.Size
	return lo, lo + min(p.Size, p.N-lo)
}

// Each calls body for every block, even in a job that is cancelled, and in parallel
// unless w is nil. body must not call Block.
func (p Blocks) Each(w *Worker, body func(b, lo, hi int)) {
	if w == nil || p.N <= p.Size {
		p.run(0, p.Count(), body)
		return
	}
	l := Loop[struct{}]{N: p.Count(), NeverBlocks: true, NoSetUp: true}
	l.Body = func(_ *Worker, none struct{}, first, end int) struct{} {
		p.run(first, end, body)
		return none
	}
	l.Run(w)
}

func (p Blocks) run(first, end int, body func(b, lo, hi int)) {
	for b := first; b < end; b++ {
		lo, hi := p.Bounds(b)
		body(b, lo, hi)
	}
}
