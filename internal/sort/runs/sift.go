package runs

import (
	"cmp"
	"slices"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// siftPieces permutes xs into non-empty runs that are sorted when read one after
// another, with strays between them. It gives up if there are too many strays.
func siftPieces[E cmp.Ordered](w *sched.Worker, xs []E) (runs []run, ok bool) {
	var allowed shim.Int64
	allowed.Store(int64(len(xs) / StrayShare))
	pieces := sortkit.Pieces(w, len(xs))
	runs = make([]run, pieces.Count())
	// The runs' ends are gathered in parallel, as each is a cache miss. If one worker
	// reads them, the span of a sort of almost sorted numbers is 1.1 times as long.
	ends := make([]E, 2*len(runs))
	pieces.Each(w, func(i, lo, hi int) {
		runs[i] = run{lo, lo + sift(xs[lo:hi], &allowed), rising}
		ends[2*i], ends[2*i+1] = xs[lo], xs[max(lo, runs[i].hi-1)]
	})
	if ascends(ends) {
		return slices.DeleteFunc(runs, func(r run) bool { return r.len() == 0 }), allowed.Load() >= 0
	}
	return chain(xs, runs, ends, int(allowed.Load()))
}

// sift gathers a sorted run at the front of xs and returns its length. Of two
// items out of order it cannot tell which is the stray, so it drops both: at
// most twice as many as it must. It charges them to allowed, and stops early
// once that is overdrawn.
func sift[E cmp.Ordered](xs []E, allowed *shim.Int64) int {
	kept := SortedPrefix(xs)
	for next := kept; next < len(xs); {
		end, before := min(next+sortkit.InCache, len(xs)), next-kept
		kept, next = siftBlock(xs[:end], kept, next), end
		if dropped := next - kept - before; dropped > 0 && allowed.Add(int64(-dropped)) < 0 {
			break
		}
	}
	return kept
}

// siftBlock extends the run xs[:kept] from xs[next:].
func siftBlock[E cmp.Ordered](xs []E, kept, next int) int {
	for next < len(xs) {
		last := xs[next]
		if kept > 0 && less(last, xs[kept-1]) {
			kept--
			next++
			continue
		}
		for ; next < len(xs) && !less(xs[next], last); kept, next = kept+1, next+1 {
			last = xs[next]
			xs[next], xs[kept] = xs[kept], last
		}
	}
	return kept
}

// chain applies sift's rule where runs meet, dropping at most allowed items. ends
// holds each run's first and last item, so only a seam that falls costs a cache miss.
func chain[E cmp.Ordered](xs []E, runs []run, ends []E, allowed int) (chained []run, ok bool) {
	chained = runs[:0]
	followsRun := false // the run before this one is the last in chained
	for i, r := range runs {
		if followsRun && r.len() > 0 && !less(ends[2*i], ends[2*i-1]) {
			chained = append(chained, r)
			continue
		}
		for len(chained) > 0 && r.len() > 0 && allowed >= 0 {
			last := &chained[len(chained)-1]
			if !less(xs[r.lo], xs[last.hi-1]) {
				break
			}
			r.lo++
			last.hi--
			allowed -= 2
			if last.len() == 0 {
				chained = chained[:len(chained)-1]
			}
		}
		if followsRun = r.len() > 0; followsRun {
			chained = append(chained, r)
		}
	}
	return chained, allowed >= 0
}
