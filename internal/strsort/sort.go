// Package strsort sorts strings in byte order, in parallel.
//
// It reads each string a few bytes at a time, as an integer key, and goes deeper
// only where keys tie. A large range is split by sampled keys, which keeps the
// buckets even however skewed the text is; a small one is radix-sorted in cache.
// Long runs in the input are merged instead. Every step is stable.
//
// A nil *sched.Worker stands for serial work outside any job. A cancelled sort
// leaves a permutation of its input.
package strsort

import (
	"math"
	"slices"
	"strings"

	"github.com/magpie/magpie/internal/cmpsort"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sortkit"
)

// ParallelMin is the length from which a sort repays starting a job.
const ParallelMin = 1 << 14

// Below radixMin, package slices is done before a buffer has paid for itself.
const radixMin = 1 << 9

// Sort sorts xs. Its extra memory is one copy of the slice, not of the text, and
// a sortkit.Scratch for each worker.
func Sort(w *sched.Worker, xs []string) {
	if len(xs) < radixMin {
		slices.Sort(xs)
		return
	}
	sortItems(w, xs, strings.Compare, themselves)
}

// SortByKey sorts xs stably by key, which it calls once for each element. Its
// extra memory is the keys, two indexes for each, and then one copy of xs. If key
// panics, xs is left as it was.
func SortByKey[E any](w *sched.Worker, xs []E, key func(E) string) {
	if uint64(len(xs)) <= math.MaxUint32 {
		sortByKey[uint32](w, xs, key)
	} else {
		sortByKey[uint](w, xs, key)
	}
}

func sortByKey[I uint32 | uint, E any](w *sched.Worker, xs []E, key func(E) string) {
	keys, order := make([]string, len(xs)), make([]I, len(xs))
	// The blocks are short because a key may be costly.
	sortkit.Blocks(w, len(xs), 1<<10, func(lo, hi int) {
		if sortkit.Cancelled(w) {
			return
		}
		for i := lo; i < hi; i++ {
			keys[i], order[i] = key(xs[i]), I(i)
		}
	})
	if len(xs) < 2 {
		return
	}
	compare := func(a, b I) int { return strings.Compare(keys[a], keys[b]) }
	sortItems(w, order, compare, func(indexes []I, scratch *sortkit.Scratch) []string {
		texts := scratch.Texts(len(indexes))
		for i, index := range indexes {
			texts[i] = keys[index]
		}
		return texts
	})
	if sortkit.Cancelled(w) {
		return
	}
	buf := sortkit.NewBuffer(xs)
	sortkit.Each(w, buf.Pieces(0, len(xs)), func(_ *sched.Worker, piece int) {
		lo, hi := buf.Piece(0, len(xs), piece)
		spare := buf.Spare(lo, hi)
		for i, from := range order[lo:hi] {
			spare[i] = xs[from]
		}
	})
	buf.Commit(w, 0, len(xs))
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

func sortItems[T any](w *sched.Worker, items []T, compare func(a, b T) int, texts textsFunc[T]) {
	if runs := cmpsort.FindRuns(w, items, compare); runs != nil {
		s := &sorter[T]{sortkit.NewBuffer(items), compare, texts}
		cmpsort.MergeRuns(w, s.buf, runs, compare, func(w *sched.Worker, lo, hi int) {
			s.sortRange(w, lo, hi, 0, sortkit.FullPatience)
		})
	}
}

// sortRange sorts the range lo…hi, whose strings share their first depth bytes.
func (s *sorter[T]) sortRange(w *sched.Worker, lo, hi, depth int, patience sortkit.Patience) {
	items := s.buf.Items[lo:hi]
	switch {
	case len(items) < 2 || sortkit.Cancelled(w):
	case len(items) <= sortkit.MaxWords:
		sortLeaf(items, s.texts, depth)
	case patience == 0:
		cmpsort.MergeSort(w, s.buf, lo, hi, s.compare)
	default:
		p := newSplit(s.sample(items), depth)
		bounds := s.buf.Distribute(w, lo, hi, len(p.shared), func(items []T, ids []uint16, scratch *sortkit.Scratch) {
			var b batch
			for at := 0; at < len(items); at += sortkit.Batch {
				b.classify(p, s.texts(items[at:min(at+sortkit.Batch, len(items))], scratch), ids[at:])
			}
		})
		sortkit.Each(w, max(len(bounds)-1, 0), func(w *sched.Worker, bucket int) {
			if from, to := bounds[bucket], bounds[bucket+1]; p.shared[bucket] != allEqual {
				s.sortRange(w, from, to, p.shared[bucket], patience.After(to-from, len(items)))
			}
		})
	}
}

func (s *sorter[T]) sample(items []T) []string {
	scratch := sortkit.Borrow()
	defer scratch.Return()
	sample := make([]T, sortkit.Oversampling<<sortkit.SplitLevels(len(items)))
	sortkit.Sample(sample, items)
	return slices.Clone(s.texts(sample, scratch))
}

// sortLeaf sorts a range that fits in cache.
func sortLeaf[T any](items []T, texts textsFunc[T], depth int) {
	scratch := sortkit.Borrow()
	defer scratch.Return()
	sortkit.Permute(items, scratch.Order(scratch.SortTexts(texts(items, scratch), depth)))
}
