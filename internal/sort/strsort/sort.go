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
	runs.SortUnstable(w, sortkit.NewBuffer(xs), 0, len(xs), runs.Natural[string]{}, rangeSort(strings.Compare, themselves))
}

// textsFunc returns the strings that at most sortkit.MaxWords items stand for.
type textsFunc[T any] func(items []T, room *sortkit.Scratch) []string

func themselves(xs []string, _ *sortkit.Scratch) []string { return xs }

// A sorter holds what the tasks of one sort share.
type sorter[T any] struct {
	buf     *sortkit.Buffer[T]
	compare func(a, b T) int
	texts   textsFunc[T]
}

// rangeSort returns a stable sort for items that stand for strings.
func rangeSort[T any](compare func(a, b T) int, texts textsFunc[T]) runs.Method[T] {
	return runs.Method[T]{
		Sort: func(w *sched.Worker, buf *sortkit.Buffer[T], lo, hi int) {
			(&sorter[T]{buf, compare, texts}).sortRange(w, lo, hi, 0, fullPatience)
		},
		IsQuick: func([]T) bool { return true },
	}
}

// sortRange sorts the range lo…hi, whose strings share their first depth bytes.
func (s *sorter[T]) sortRange(w *sched.Worker, lo, hi, depth int, left patience) {
	items := s.buf.Items[lo:hi]
	switch {
	case len(items) < 2 || sortkit.Cancelled(w):
	case len(items) <= sortkit.MaxWords:
		sortLeaf(items, s.texts, depth)
	case left == 0:
		runs.MergeSort(w, s.buf, lo, hi, s.compare)
	default:
		sample := s.sortedSample(w, items)
		if sortkit.Cancelled(w) {
			return // the sample may be unsorted
		}
		p := newSplit(sample, depth)
		bounds := s.buf.Distribute(w, lo, hi, len(p.shared), func(items []T, ids []uint16, scratch *sortkit.Scratch) {
			var b batch
			for at := 0; at < len(items); at += sortkit.Batch {
				b.classify(p, s.texts(items[at:min(at+sortkit.Batch, len(items))], scratch), ids[at:])
			}
		})
		sortkit.Each(w, max(len(bounds)-1, 0), func(w *sched.Worker, bucket int) {
			if from, to := bounds[bucket], bounds[bucket+1]; p.shared[bucket] != allEqual {
				s.sortRange(w, from, to, p.shared[bucket], left.after(to-from, len(items)))
			}
		})
	}
}

func (s *sorter[T]) sortedSample(w *sched.Worker, items []T) []string {
	sample := make([]T, sortkit.Oversampling<<sortkit.SplitLevels(len(items)))
	sortkit.Sample(sample, items)
	scratch := sortkit.Borrow()
	texts := slices.Clone(s.texts(sample, scratch))
	scratch.Return()
	sortkit.Permute(texts, runs.OrderInTasks(w, texts, sortkit.Batch, strings.Compare))
	return texts
}

// sortLeaf sorts a range that fits in cache.
func sortLeaf[T any](items []T, texts textsFunc[T], depth int) {
	scratch := sortkit.Borrow()
	defer scratch.Return()
	sortkit.PermuteIn(scratch, items, scratch.Order(SortTexts(scratch, texts(items, scratch), depth), sortkit.IndexMask))
}
