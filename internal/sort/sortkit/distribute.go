package sortkit

import (
	"sort"

	"github.com/magpie/magpie/internal/sched"
)

// columnsMin is the fewest columns of a table that a task sums: a cache line.
const columnsMin = 32

// Distribute groups the range lo…hi by bucket, keeping the order within each.
// classify must set ids[i] to the bucket of items[i], and is called in parallel.
// ids lies in the scratch's Indexes; the rest of it is free to use.
//
// Bucket k ends up at bounds[k]…bounds[k+1]. If the job is cancelled first,
// Distribute moves nothing and returns nil.
func (b *Buffer[E]) Distribute(w *sched.Worker, lo, hi, buckets int, classify func(items []E, ids []uint16, scratch *Scratch)) (bounds []int) {
	// Each chunk is grouped within its own spare places, so that its writes stay in
	// cache and its ids need not be kept. Row i holds the bounds within chunk i.
	g := min(b.grid, gridFor(hi-lo, min(Pieces(w, hi-lo), 32)))
	chunks, width := g.Chunks(lo, hi), buckets+1
	table := Uncleared[uint16](chunks * width)
	spares := make([][]E, chunks)
	Each(w, chunks, func(w *sched.Worker, i int) {
		if Cancelled(w) {
			return
		}
		from, to := g.Chunk(lo, hi, i)
		scratch := Borrow()
		ids := scratch.Indexes[:to-from]
		classify(b.Items[from:to], ids, scratch)
		spares[i] = b.Spare(from, to)
		scatter(spares[i], b.Items[from:to], ids, table[i*width:][:width])
		scratch.Return()
	})
	if Cancelled(w) {
		return nil
	}

	bounds = make([]int, width)
	EachPiece(w, width, min(Pieces(w, len(table)), width/columnsMin+1), func(_, first, end int) {
		sums := bounds[first:end]
		for k := range sums {
			sums[k] = lo
		}
		for i := range chunks {
			for k, bound := range table[i*width+first:][:len(sums)] {
				sums[k] += int(bound)
			}
		}
	})

	Each(w, chunks, func(_ *sched.Worker, i int) {
		from, to := g.Chunk(lo, hi, i)
		bucket := sort.SearchInts(bounds, from+1) - 1
		gather(b.Items[from:to], spares, table, bucket, from-bounds[bucket])
	})
	return bounds
}

// scatter copies src to dst grouped by id, and fills bounds.
func scatter[E any](dst, src []E, ids, bounds []uint16) {
	clear(bounds)
	next := bounds[1:]
	for _, id := range ids {
		next[id]++
	}
	exclusiveSums(next)
	src = src[:len(ids)]
	for i, id := range ids {
		at := next[id]
		next[id] = at + 1
		dst[at] = src[i]
	}
}

// gather fills dst with the chunks' shares of one bucket after another, leaving
// out the first skip elements.
func gather[E any](dst []E, spares [][]E, table []uint16, bucket, skip int) {
	width := len(table) / len(spares)
	for ; len(dst) > 0; bucket++ {
		for i, spare := range spares {
			from, to := int(table[i*width+bucket]), int(table[i*width+bucket+1])
			if to-from <= skip {
				skip -= to - from
				continue
			}
			dst = dst[copy(dst, spare[from+skip:to]):]
			skip = 0
		}
	}
}

func exclusiveSums(counts []uint16) {
	var sum uint16
	for i, count := range counts {
		counts[i] = sum
		sum += count
	}
}
