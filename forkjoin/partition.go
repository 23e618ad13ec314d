package forkjoin

import (
	"bytes"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Partition moves the elements that keep accepts to the front of xs, and returns
// their number. Both those and the rest stay in their order.
//
// It calls keep once for each element before it moves any, so a panic in keep
// leaves xs as it was. The extra memory is one copy of xs, and a byte an element.
func Partition[S ~[]E, E any](xs S, keep func(E) bool, opts ...Option) (kept int) {
	runLoop(opts, func(w *sched.Worker) {
		marks := asBytes(Map(xs, keep, In(public(w)), Grain(sched.Merged(opts).Grain)))
		kept = partitionByMarks(w, xs, marks)
	})
	return kept
}

// partitionByMarks is a distribution into two buckets. Through [sortkit.Buffer.Distribute],
// which serves any number, it takes 1.6 to 3 times as long.
func partitionByMarks[E any](w *sched.Worker, xs []E, marks []byte) (kept int) {
	blocks := sortkit.Pieces(w, len(xs))
	sides := make([]struct {
		kept, rest []E
		keptBefore int
	}, blocks.Count())
	blocks.Each(w, func(b, lo, hi int) { sides[b].kept, sides[b].rest = splitByMarks(xs[lo:hi], marks[lo:hi]) })
	for b := range sides {
		sides[b].keptBefore = kept
		kept += len(sides[b].kept)
	}
	blocks.Each(w, func(b, lo, _ int) {
		copy(xs[sides[b].keptBefore:], sides[b].kept)
		copy(xs[kept+lo-sides[b].keptBefore:], sides[b].rest)
	})
	return kept
}

// splitByMarks copies the elements marked 1, and those marked 0. It computes where
// each goes, because a branch on the mark would mispredict.
func splitByMarks[E any](xs []E, marks []byte) (kept, rest []E) {
	both, boundary := sortkit.Uncleared[E](len(xs)), bytes.Count(marks, []byte{1})
	front, back := 0, boundary
	for i, mark := range marks[:len(xs)] {
		m := int(mark)
		both[back+(front-back)&-m] = xs[i]
		front, back = front+m, back+1-m
	}
	return both[:boundary], both[boundary:]
}
