package cmpsort

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// sampleSort sorts buf. guide is the guess for it, or nil.
func (s *sorter[E]) sampleSort(w *sched.Worker, buf sortkit.Buffer[E], guide *guide) {
	xs, n := buf.Items, len(buf.Items)
	if n < 2 || sortkit.Cancelled(w) {
		return
	}
	if n <= sortkit.MaxWords {
		warm(xs)
		switch {
		case guide != nil && sortByGuide(xs, guide, s.cmp):
		case s.stability == Stable:
			runs.SortSmall(xs, s.cmp)
		default:
			slices.SortFunc(xs, s.cmp)
		}
		return
	}

	levels := sortkit.SplitLevels(n)
	splitters := s.pickSplitters(w, xs, 1<<levels-1)
	classify := splitters.search
	if guide != nil {
		classify = splitters.guidedBy(guide)
	}
	bounds := buf.Distribute(w, 2*len(splitters.sorted)+2, func(xs []E, ids []uint16, _ *sortkit.Scratch) {
		classify(xs, ids)
	})

	// Odd buckets hold elements equal to a splitter, and are done.
	sortkit.Each(w, len(bounds)/2, func(w *sched.Worker, i int) {
		bucket := buf.Slice(bounds[2*i], bounds[2*i+1])
		if len(bucket.Items) > max(n>>(levels/2), sortkit.MaxWords) {
			// It gained under half the bits paid for, which suggests an adversary.
			runs.MergeSort(w, bucket, sortkit.MaxWords, s.cmp)
		} else if !sortkit.Cancelled(w) {
			s.sampleSort(w, bucket, s.guess(w, bucket.Items, guide))
		}
	})
}

// splitters divide elements into buckets. Bucket 2i is for those above sorted[i-1]
// and not above sorted[i]. A comparator shows a tie only when it is asked both ways,
// so only a common splitter has its ties picked out, into bucket 2i+1.
type splitters[E any] struct {
	sorted   []E    // the last is repeated, to make one fewer than a power of two
	common   []bool // whether the sample had sorted[i] more than once; one longer
	distinct int
	cmp      func(a, b E) int
}

// pickSplitters returns at most limit splitters for xs.
func (s *sorter[E]) pickSplitters(w *sched.Worker, xs []E, limit int) splitters[E] {
	sample := runs.SortedSample(w, xs, (limit+1)*sortkit.Oversampling, s.cmp)
	sorted, common := make([]E, 0, limit), make([]bool, limit+1)
	for i := sortkit.Oversampling; i < len(sample); i += sortkit.Oversampling {
		if x := sample[i]; len(sorted) == 0 || s.cmp(sorted[len(sorted)-1], x) < 0 {
			common[len(sorted)] = s.cmp(sample[i-1], x) >= 0 || s.cmp(x, sample[i+1]) >= 0
			sorted = append(sorted, x)
		}
	}
	distinct := len(sorted)
	for len(sorted)&(len(sorted)+1) != 0 {
		sorted = append(sorted, sorted[distinct-1])
	}
	return splitters[E]{sorted, common, distinct, s.cmp}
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
		for i := range batch {
			if rank := ids[i] / 2; s.common[rank] {
				ids[i] += uint16(sortkit.One(s.cmp(batch[i], s.sorted[rank]) >= 0))
			}
		}
		xs, ids = xs[len(batch):], ids[len(batch):]
	}
}

func searchStep[E any](xs []E, ids []uint16, middles []E, stride uint16, cmp func(a, b E) int) {
	ids = ids[:len(xs)]
	for i := range xs {
		ids[i] |= stride & -uint16(sortkit.One(cmp(middles[ids[i]/2], xs[i]) < 0))
	}
}

// warm starts to fetch what xs point to, if they are pointers. The comparator
// would wait for one cache miss after another, since its branches keep the CPU
// from looking ahead. Without this, 300,000 pointers to two strings take 1.15 times as long.
func warm[E any](xs []E) {
	if reflect.TypeFor[E]().Kind() == reflect.Pointer {
		prefetch(unsafe.Slice((*unsafe.Pointer)(unsafe.Pointer(unsafe.SliceData(xs))), len(xs)))
	}
}
