package sortkit

import "github.com/magpie/magpie/internal/sched"

// Distribute groups the range lo…hi by bucket, keeping the order within each.
// classify must set ids[i] to the bucket of items[i], and is called in parallel.
// ids lies in the scratch's Indexes; the rest of it is free to use.
//
// Bucket k ends up at bounds[k]…bounds[k+1]. If the job is cancelled first,
// Distribute moves nothing and returns nil.
func (b *Buffer[E]) Distribute(w *sched.Worker, lo, hi, buckets int, classify func(items []E, ids []uint16, scratch *Scratch)) (bounds []int) {
	// Each block is grouped within its own spare slots, so that its writes stay in
	// cache and its ids need not be kept. Row i holds the bounds within block i.
	grid := sched.Blocks{N: hi, Size: blockSize(hi - lo)}
	blocks, width := grid.Count()-lo/grid.Size, buckets+1
	part := func(i int) (from, to int) {
		from, to = grid.Bounds(lo/grid.Size + i)
		return max(from, lo), to
	}
	table := Uncleared[uint16](blocks * width)
	row := func(i int) []uint16 { return table[i*width:][:width] }
	Each(w, blocks, func(w *sched.Worker, i int) {
		if Cancelled(w) {
			return
		}
		from, to := part(i)
		scratch := Borrow()
		ids := scratch.Indexes[:to-from]
		classify(b.Items[from:to], ids, scratch)
		scatter(b.Spare(from, to), b.Items[from:to], ids, row(i))
		scratch.Return()
	})
	if Cancelled(w) {
		return nil
	}

	// One task copies back a band of neighbouring blocks. For each band and bucket,
	// next holds first the size of its share, and then where that share goes.
	bands := sched.Blocks{N: blocks, Size: (blocks-1)/Pieces(w, hi-lo).Count() + 1}
	next := Uncleared[int](bands.Count() * buckets)
	EachBlock(w, bands, func(band, first, end int) {
		sizes := next[band*buckets:][:buckets]
		clear(sizes)
		for i := first; i < end; i++ {
			for k, row := 0, row(i); k < buckets; k++ {
				sizes[k] += int(row[k+1] - row[k])
			}
		}
	})
	bounds = make([]int, width)
	EachBlock(w, sched.Blocks{N: buckets, Size: MinBlock/bands.Count() + 1}, func(_, first, end int) {
		totals := bounds[first+1 : end+1]
		for band := range bands.Count() {
			for k, size := range next[band*buckets:][first:end] {
				next[band*buckets+first+k] = totals[k]
				totals[k] += size
			}
		}
	})
	bounds[0] = lo
	for k := range buckets {
		bounds[k+1] += bounds[k]
	}
	EachBlock(w, bands, func(band, first, end int) {
		offsets := next[band*buckets:][:buckets]
		for i := first; i < end; i++ {
			spare, row := b.Spare(part(i)), row(i)
			for k := range offsets {
				offsets[k] += copy(b.Items[bounds[k]+offsets[k]:], spare[row[k]:row[k+1]])
			}
		}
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

// exclusiveSums replaces each count by the sum of those before it, and returns
// the bitwise OR of the counts. Inlined, it would keep its sum in memory.
//
//go:noinline
func exclusiveSums(counts []uint16) (all uint) {
	var sum uint
	for i, count := range counts {
		counts[i] = uint16(sum)
		sum += uint(count)
		all |= uint(count)
	}
	return all
}
