package sortkit

import "math/bits"

// SplitLevels returns the depth of a tree that cuts n elements into parts which
// nearly all fit in MaxWords, or else the greatest depth that pays.
func SplitLevels(n int) int { return min(bits.Len(uint(n/(MaxWords/4))), maxSplitLevels) }

// A Tree searches sorted keys without a branch that depends on them.
type Tree struct {
	levels int
	nodes  []uint64 // the children of node i are 2i and 2i+1; the root is 1
}

// NewTree returns a tree of the given keys, which must be sorted.
func NewTree(keys []uint64) Tree {
	levels := bits.Len(uint(len(keys)))
	nodes := make([]uint64, 1<<levels)
	for rank := 1; rank < len(nodes); rank++ {
		key := ^uint64(0) // padding, below no key
		if rank <= len(keys) {
			key = keys[rank-1]
		}
		nodes[(len(nodes)+rank)>>(bits.TrailingZeros(uint(rank))+1)] = key
	}
	return Tree{levels, nodes}
}

// Rank sets ranks[i] to the number of the tree's keys below keys[i].
func (t Tree) Rank(keys *[Batch]uint64, ranks []uint16) {
	nodes := t.nodes
	var found [Batch]uint16
	// Four searches at a time hide the latency of each other's loads.
	for i := 0; i < len(ranks); i += 4 {
		k := (*[4]uint64)(keys[i:])
		a, b, c, d := uint64(1), uint64(1), uint64(1), uint64(1)
		for range t.levels {
			a = descend(a, nodes[a], k[0])
			b = descend(b, nodes[b], k[1])
			c = descend(c, nodes[c], k[2])
			d = descend(d, nodes[d], k[3])
		}
		leaves := uint64(len(nodes))
		f := (*[4]uint16)(found[i:])
		f[0], f[1], f[2], f[3] = uint16(a-leaves), uint16(b-leaves), uint16(c-leaves), uint16(d-leaves)
	}
	copy(ranks, found[:])
}

func descend(node, splitter, key uint64) uint64 {
	_, below := bits.Sub64(splitter, key, 0)
	child, _ := bits.Add64(node, node, below)
	return child
}
