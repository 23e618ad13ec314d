package forkjoin

import (
	"slices"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Collect calls body on ranges that cover 0 to n, as [For] does, and returns what
// the calls appended, in the order of their ranges. It is for a loop that yields
// any number of results an index: a flat-map, a filter and map in one, or the
// next frontier of a search.
//
// body is given an empty dst, appends to it and returns it, and must not keep it.
// The extra memory is about one copy of the result.
func Collect[E any](n int, body func(dst []E, lo, hi int) []E, opts ...Option) (all []E) {
	runLoop(opts, func(w *sched.Worker) { all = collect(w, n, sched.Merged(opts).Grain, body) })
	return all
}

func collect[E any](w *sched.Worker, n, grain int, body func(dst []E, lo, hi int) []E) []E {
	l := sched.Loop[*collector[E]]{N: n, Grain: grain, NeverBlocks: true, Merge: (*collector[E]).merge}
	l.Body = func(_ *sched.Worker, c *collector[E], lo, hi int) *collector[E] {
		if c == nil {
			c = new(collector[E])
		}
		c.add(hi-lo, body(c.room(hi-lo, n-lo), lo, hi))
		return c
	}
	switch c := l.Run(w); {
	case c == nil:
		return []E{}
	case c.full == nil && len(c.open) >= cap(c.open)/2:
		return slices.Clip(c.open)
	default:
		return concat(w, append(c.full, c.open))
	}
}

// A collector holds what consecutive ranges appended. It starts a new buffer
// where append would move an old one, so each result is copied only once.
type collector[E any] struct {
	full             [][]E
	open             []E // comes after full, and has room for more
	indexes, results int // so far
}

// fitting returns how many elements fit in so many bytes.
func fitting[E any](bytes int) int { return bytes / max(1, int(unsafe.Sizeof(*new(E)))) }

// room returns an empty slice that is likely to hold the results of so many
// indexes, which are the first of those that the loop has left.
func (c *collector[E]) room(indexes, left int) []E {
	// The yield so far can be far from that to come, so it is trusted only so far.
	likely := func(indexes int) int {
		return int(min(roomMargin*float64(c.results)*float64(indexes)/float64(max(1, c.indexes)), float64(c.results+fitting[E](largeBuffer))))
	}
	if cap(c.open)-len(c.open) <= likely(indexes) {
		if len(c.open) > fitting[E](smallBuffer) {
			c.close()
		}
		more := max(likely(indexes)+1, fitting[E](firstBuffer), min(likely(left), bufferGrowth*c.results, fitting[E](largeBuffer)))
		c.open = append(sortkit.Uncleared[E](len(c.open) + more)[:0], c.open...)
	}
	return c.open[len(c.open):]
}

// add takes what the body made of the last room.
func (c *collector[E]) add(indexes int, results []E) {
	c.indexes, c.results = c.indexes+indexes, c.results+len(results)
	if room := c.open[len(c.open):]; unsafe.SliceData(results) == unsafe.SliceData(room) && len(results) <= cap(room) {
		c.open = c.open[:len(c.open)+len(results)]
	} else if len(results) > 0 {
		c.close()
		c.full = append(c.full, results)
	}
}

// close moves the results in the open buffer to the full ones, and leaves its room open.
func (c *collector[E]) close() {
	if len(c.open) > 0 {
		c.full, c.open = append(c.full, c.open), c.open[len(c.open):]
	}
}

func (c *collector[E]) merge(next *collector[E]) *collector[E] {
	if c == nil {
		return next
	}
	if next != nil {
		c.close()
		c.full, c.open = append(c.full, next.full...), next.open
	}
	return c
}

// concat is a parallel slices.Concat.
func concat[E any](w *sched.Worker, parts [][]E) []E {
	starts := make([]int, len(parts)+1)
	for i, part := range parts {
		starts[i+1] = starts[i] + len(part)
	}
	all := sortkit.Uncleared[E](starts[len(parts)])
	blocks := sched.Blocks{N: len(all), Size: max(1, fitting[E](largeBuffer))}
	blocks.Each(w, func(_, lo, hi int) {
		next, _ := slices.BinarySearch(starts, lo+1)
		for i := next - 1; lo < hi; i++ {
			lo += copy(all[lo:hi], parts[i][lo-starts[i]:])
		}
	})
	return all
}
