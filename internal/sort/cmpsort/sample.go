package cmpsort

import (
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// sampleBlock is the most elements of a sample that one task sorts.
const sampleBlock = 256

// sampleSort sorts the range lo…hi, which lies in one that known may have guided.
func (s *sorter[E]) sampleSort(w *sched.Worker, lo, hi int, known *guide) {
	xs, n := s.buf.Items[lo:hi], hi-lo
	if n < 2 || sortkit.Cancelled(w) {
		return
	}
	guide := s.guess(w, xs, known)
	if n <= sortkit.MaxWords {
		warm(xs)
		switch {
		case guide != nil && sortByGuide(xs, guide, s.cmp):
			return
		case !s.stable:
			slices.SortFunc(xs, s.cmp)
			return
		case n <= smallMax:
			sortSmall(xs, s.cmp)
			return
		}
		guide = nil
	}

	levels := sortkit.SplitLevels(n)
	switch {
	case guide != nil:
	case s.stable:
		levels = min(bits.Len(uint(n/(smallMax/2))), 8)
	case w != nil && 1<<levels > 4*w.Width():
		levels-- // package slices does a level more cheaply, and the workers have enough
	}
	splitters := s.pickSplitters(w, xs, 1<<levels-1)
	classify := splitters.search
	if guide != nil {
		classify = splitters.guidedBy(guide)
	}
	bounds := s.buf.Distribute(w, lo, hi, 2*len(splitters.sorted)+2, func(xs []E, ids []uint16, _ *sortkit.Scratch) {
		classify(xs, ids)
	})

	// Odd buckets hold elements equal to a splitter, and are done.
	sortkit.Each(w, len(bounds)/2, func(w *sched.Worker, i int) {
		from, to := bounds[2*i], bounds[2*i+1]
		switch size := to - from; {
		case size > max(n>>(levels/2), smallMax):
			// It gained under half the bits paid for, which suggests an adversary.
			MergeSort(w, s.buf, from, to, s.cmp)
		case size <= smallMax && guide == nil && !sortkit.Cancelled(w):
			warm(s.buf.Items[from:to])
			sortSmall(s.buf.Items[from:to], s.cmp)
		default:
			s.sampleSort(w, from, to, guide)
		}
	})
}

// splitters divide elements into buckets: bucket 2i+1 is for those equal to
// sorted[i], and bucket 2i for those between it and the one before.
type splitters[E any] struct {
	sorted   []E // the last is repeated, to make one fewer than a power of two
	distinct int
	cmp      func(a, b E) int
}

// pickSplitters returns at most limit splitters for xs.
func (s *sorter[E]) pickSplitters(w *sched.Worker, xs []E, limit int) splitters[E] {
	sample, order := s.sortedSample(w, xs, (limit+1)*sortkit.Oversampling)
	sorted := make([]E, 0, limit)
	for i := sortkit.Oversampling; i < len(order); i += sortkit.Oversampling {
		if x := sample[order[i]]; len(sorted) == 0 || s.cmp(sorted[len(sorted)-1], x) < 0 {
			sorted = append(sorted, x)
		}
	}
	distinct := len(sorted)
	for len(sorted)&(len(sorted)+1) != 0 {
		sorted = append(sorted, sorted[distinct-1])
	}
	return splitters[E]{sorted, distinct, s.cmp}
}

// sortedSample returns n elements of xs, and their indexes in sorted order.
func (s *sorter[E]) sortedSample(w *sched.Worker, xs []E, n int) (sample []E, order []uint16) {
	sample = make([]E, n)
	sortkit.Sample(sample, xs)
	warm(sample)
	return sample, orderInTasks(w, sample, sampleBlock, s.cmp)
}

// search finds each element's bucket by binary search. It takes one step for a
// whole batch at a time, so that no comparison waits for the one before.
func (s splitters[E]) search(xs []E, ids []uint16) {
	clear(ids)
	for len(xs) > 0 {
		batch := xs[:min(len(xs), sortkit.Batch)]
		warm(batch)
		for step := (len(s.sorted) + 1) / 2; step > 0; step /= 2 {
			searchStep(batch, ids, s.sorted[step-1:], uint16(2*step), s.cmp)
		}
		xs, ids = xs[len(batch):], ids[len(batch):]
	}
}

func searchStep[E any](xs []E, ids []uint16, middles []E, stride uint16, cmp func(a, b E) int) {
	ids = ids[:len(xs)]
	for i := range xs {
		c := cmp(middles[ids[i]/2], xs[i])
		var equal uint16
		if c == 0 {
			equal = 1
		}
		ids[i] |= stride&-uint16(isNegative(c)) | equal
	}
}

// warm starts to fetch what xs point to, if they are pointers. The comparator
// would wait for one cache miss after another, since its branches keep the CPU
// from looking ahead.
func warm[E any](xs []E) {
	if reflect.TypeFor[E]().Kind() == reflect.Pointer {
		prefetch(unsafe.Slice((*unsafe.Pointer)(unsafe.Pointer(unsafe.SliceData(xs))), len(xs)))
	}
}
