package runs

import (
	"cmp"
	"slices"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// mergeStrays sorts the items between the runs and merges them in.
func mergeStrays[E cmp.Ordered](w *sched.Worker, xs []E, runs []run, sort func(*sched.Worker, []E)) {
	keptBefore := make([]int, len(runs)+1)
	for i, r := range runs {
		keptBefore[i+1] = keptBefore[i] + r.len()
	}
	if keptBefore[len(runs)] == len(xs) {
		return
	}
	strays := sortkit.Uncleared[E](len(xs) - keptBefore[len(runs)])
	sortkit.Copy(w, strays, xs[:runs[0].lo])
	sortkit.Each(w, len(runs), func(w *sched.Worker, i int) {
		end := len(xs)
		if i+1 < len(runs) {
			end = runs[i+1].lo
		}
		sortkit.Copy(w, strays[runs[i].hi-keptBefore[i+1]:], xs[runs[i].hi:end])
	})
	sort(w, strays)
	if sortkit.Cancelled(w) {
		return
	}

	straysBefore := func(i int) int {
		switch i {
		case 0:
			return 0
		case len(runs):
			return len(strays)
		}
		n, _ := slices.BinarySearch(strays, xs[runs[i].lo])
		return n
	}
	merges := make([]merge[E], len(runs))
	sortkit.Each(w, len(runs), func(_ *sched.Worker, i int) {
		first, end := straysBefore(i), straysBefore(i+1)
		merges[i] = plan(xs, runs[i], keptBefore[i]+first, strays[first:end])
	})
	sortkit.Each(w, len(runs), func(_ *sched.Worker, i int) { merges[i].do() })
}

// A merge fills out with one run and the strays that belong among it. The ends
// of the run that lie outside out are copies, since other merges overwrite them.
type merge[E cmp.Ordered] struct {
	out, strays         []E
	front, middle, back []E
}

// plan prepares to merge r and strays into xs[start:].
func plan[E cmp.Ordered](xs []E, r run, start int, strays []E) merge[E] {
	end := start + r.len() + len(strays)
	lo, hi := min(max(start, r.lo), r.hi), max(min(end, r.hi), r.lo)
	return merge[E]{
		out: xs[start:end], strays: strays,
		front: slices.Clone(xs[r.lo:lo]), middle: xs[lo:hi], back: slices.Clone(xs[hi:r.hi]),
	}
}

// do assembles the run at the start of out, and spreads the strays through it.
func (m *merge[E]) do() {
	copy(m.out[len(m.front):], m.middle)
	copy(m.out, m.front)
	copy(m.out[len(m.front)+len(m.middle):], m.back)
	spread(m.out, m.strays)
}

// spread merges sorted strays into xs, which is sorted but for as many free slots at
// its end. It opens a gap for each stray, last to first.
func spread[E cmp.Ordered](xs, strays []E) {
	end := len(xs) - len(strays)
	for i, stray := range slices.Backward(strays) {
		from, to := xs[:end], xs[i+1:][:end]
		for end >= leap && less(stray, from[end-leap]) {
			end -= leap
		}
		copy(to[end:], from[end:])
		for ; end > 0 && less(stray, from[end-1]); end-- {
			to[end-1] = from[end-1]
		}
		xs[end+i] = stray
	}
}
