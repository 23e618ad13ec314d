// Package strsort sorts strings in byte order, in parallel.
//
// It reads each string a few bytes at a time, as an integer key, and goes deeper
// only where keys tie. A large range is split by sampled keys, which keeps the
// buckets even however skewed the text is; a small one's keys are sorted in cache.
// Both steps are stable. Package runs first uses what order the input has.
//
// A nil *sched.Worker stands for serial work outside any job. A cancelled sort
// leaves a permutation of its input.
package strsort

import (
	"slices"
	"strings"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Sort sorts xs. Its extra memory is one copy of the slice, not of the text, and
// a sortkit.Scratch for each worker.
func Sort(w *sched.Worker, xs []string) {
	if len(xs) < radixMin {
		slices.Sort(xs)
		return
	}
	themselves := func(xs []string, _ *sortkit.Scratch) []string { return xs }
	runs.SortUnstable(w, sortkit.NewBuffer(xs), runs.Natural[string]{}, &sorter[string]{strings.Compare, themselves})
}

// A sorter is a stable [runs.Method] for items that stand for strings.
type sorter[T any] struct {
	compare func(a, b T) int
	// texts returns the strings that at most sortkit.MaxWords items stand for.
	texts func(items []T, room *sortkit.Scratch) []string
}

func (s *sorter[T]) IsQuick([]T) bool { return true }

func (s *sorter[T]) Sort(w *sched.Worker, buf sortkit.Buffer[T]) { s.sortFrom(w, buf, 0, fullPatience) }

// sortFrom sorts buf, whose strings share their first depth bytes.
func (s *sorter[T]) sortFrom(w *sched.Worker, buf sortkit.Buffer[T], depth int, left patience) {
	switch items := buf.Items; {
	case len(items) < 2 || sortkit.Cancelled(w):
	case len(items) <= sortkit.MaxWords:
		scratch := sortkit.Borrow()
		defer scratch.Return()
		sortkit.Permute(scratch, items, scratch.Order(SortTexts(scratch, s.texts(items, scratch), depth), sortkit.IndexMask))
	case left == 0:
		runs.MergeSort(w, buf, sortkit.MaxWords, s.compare)
	default:
		s.splitAndSort(w, buf, depth, left)
	}
}

func (s *sorter[T]) splitAndSort(w *sched.Worker, buf sortkit.Buffer[T], depth int, left patience) {
	sample := runs.SortedSample(w, buf.Items, sortkit.Oversampling<<sortkit.SplitLevels(len(buf.Items)), s.compare)
	if sortkit.Cancelled(w) {
		return
	}
	scratch := sortkit.Borrow()
	p := newSplit(s.texts(sample, scratch), depth)
	scratch.Return()
	bounds := buf.Distribute(w, len(p.shared), func(items []T, ids []uint16, scratch *sortkit.Scratch) {
		var b batch
		for at := 0; at < len(items); at += sortkit.Batch {
			b.classify(p, s.texts(items[at:min(at+sortkit.Batch, len(items))], scratch), ids[at:])
		}
	})
	sortkit.Each(w, max(len(bounds)-1, 0), func(w *sched.Worker, bucket int) {
		if from, to := bounds[bucket], bounds[bucket+1]; p.shared[bucket] != allEqual {
			s.sortFrom(w, buf.Slice(from, to), p.shared[bucket], left.after(to-from, len(buf.Items)))
		}
	})
}
