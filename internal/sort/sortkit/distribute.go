package sortkit

import "github.com/magpie/magpie/internal/sched"

// Distribute groups the items by bucket, keeping the order within each.
// classify must set ids[i] to the bucket of items[i], and is called in parallel.
// ids lies in the scratch's Indexes; the rest of it is free to use.
//
// Bucket k ends up at bounds[k]…bounds[k+1]. If the job is cancelled first,
// Distribute moves nothing and returns nil.
func (b Buffer[E]) Distribute(w *sched.Worker, buckets int, classify func(items []E, ids []uint16, scratch *Scratch)) (bounds []int) {
	// Each block is grouped within its own spare slots, so that its writes stay in
	// cache and its ids need not be kept. Row i holds the bounds within block i.
	grid := sched.Blocks{N: b.offset + len(b.Items), Size: blockSize(len(b.Items))}
	blocks, width := grid.Count()-b.offset/grid.Size, buckets+1
	block := func(i int) Buffer[E] {
		lo, hi := grid.Bounds(b.offset/grid.Size + i)
		return b.Slice(max(lo-b.offset, 0), hi-b.offset)
	}
	table := Uncleared[uint16](blocks * width)
	row := func(i int) []uint16 { return table[i*width:][:width] }
	Each(w, blocks, func(w *sched.Worker, i int) {
		if Cancelled(w) {
			return
		}
		block, scratch := block(i), Borrow()
		ids := scratch.Indexes[:len(block.Items)]
		classify(block.Items, ids, scratch)
		scatter(block.Spare(), block.Items, ids, row(i))
		scratch.Return()
	})
	if Cancelled(w) {
		return nil
	}

	// starts says where within each bucket the share of each block goes.
	starts := Uncleared[int](blocks * buckets)
	bounds = make([]int, width)
	sched.Blocks{N: buckets, Size: Pieces(w, len(starts)).Size/blocks + 1}.Each(w, func(_, lo, hi int) {
		sizes := bounds[1:]
		for i := range blocks {
			for k, row := lo, row(i); k < hi; k++ {
				starts[i*buckets+k] = sizes[k]
				sizes[k] += int(row[k+1] - row[k])
			}
		}
	})
	for k := range buckets {
		bounds[k+1] += bounds[k]
	}
	Each(w, blocks, func(_ *sched.Worker, i int) {
		spare, row := block(i).Spare(), row(i)
		for k, start := range starts[i*buckets:][:buckets] {
			copy(b.Items[bounds[k]+start:], spare[row[k]:row[k+1]])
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
