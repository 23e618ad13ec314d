package strsort

import (
	"slices"
	"strings"

	"github.com/magpie/magpie/internal/sort/sortkit"
)

// A split divides strings into buckets, as planned from a sorted sample.
//
// It skips the prefix that the sample shares; the first and last buckets are for
// strings that lack it. It then looks up the next key among sampled ones. The
// strings of a common key form a group, whose following key is looked up in the
// next round. Reading on while a string is in cache costs far less than fetching
// it again in another pass, and paths and URLs would need many passes.
type split struct {
	depth  int // where the prefix starts
	prefix string
	rounds []round
	shared []int // for each bucket, the bytes that its strings share, or allEqual
}

const allEqual = -1

// A round serves all its groups with one tree: a group's number leads its keys.
type round struct {
	groups    int
	splitters []uint64 // in order
	tree      sortkit.Tree

	// outcomes[2i] is for keys just below splitters[i], and outcomes[2i+1] for keys
	// equal to it. Each is a bucket, or isGroup plus a group of the next round.
	outcomes []uint16
}

const isGroup = 1 << 15

func groupKey(group uint16, key uint64) uint64 {
	return uint64(group)<<(64-sortkit.IndexBits) | key>>sortkit.IndexBits
}

// newSplit returns a split into buckets that mostly fit a leaf, given a sorted sample
// of strings that share their first depth bytes.
func newSplit(sample []string, depth int) *split {
	prefix := commonPrefix(sample[0][depth:], sample[len(sample)-1][depth:])
	p := &split{depth: depth, prefix: prefix, rounds: make([]round, maxRounds)}
	p.addBucket(depth)
	p.addGroup(0, sample)
	p.addBucket(depth)
	p.rounds = slices.DeleteFunc(p.rounds, func(r round) bool { return r.groups == 0 })
	for i := range p.rounds {
		p.rounds[i].tree = sortkit.NewTree(p.rounds[i].splitters)
	}
	return p
}

// keyDepth returns where the keys of a round start.
func (p *split) keyDepth(round int) int { return p.depth + len(p.prefix) + round*keyBytes }

func (p *split) addBucket(shared int) (outcome uint16) {
	p.shared = append(p.shared, shared)
	return uint16(len(p.shared) - 1)
}

// addGroup plans the buckets for the strings like those of a sorted sample.
func (p *split) addGroup(level int, sample []string) (outcome uint16) {
	r, depth := &p.rounds[level], p.keyDepth(level)
	group := uint16(r.groups)
	r.groups++
	passed := 0 // sampled strings since the last splitter
	for len(sample) > 0 {
		key, n := TextKey(sample[0], depth), 1
		for n < len(sample) && TextKey(sample[n], depth) == key {
			n++
		}
		if passed += n; passed >= sortkit.Oversampling {
			passed = 0
			r.splitters = append(r.splitters, groupKey(group, key))
			below := p.addBucket(depth)
			r.outcomes = append(r.outcomes, below, p.addKey(level, key, sample[:n]))
		}
		sample = sample[n:]
	}
	// The group's last splitter is the greatest key. Strings that have it join the
	// ones just below, or repeat an earlier splitter and stop there.
	r.splitters = append(r.splitters, groupKey(group, ^uint64(0)))
	above := p.addBucket(depth)
	r.outcomes = append(r.outcomes, above, above)
	return isGroup + group
}

// addKey plans the buckets for the strings with one key, given those sampled.
func (p *split) addKey(level int, key uint64, sample []string) (outcome uint16) {
	if !continues(key) {
		return p.addBucket(allEqual)
	}
	depth := p.keyDepth(level + 1)
	if len(sample) >= 2*sortkit.Oversampling { // enough for splitters of their own
		// More rounds help only if they reach where these strings part or end.
		shared := commonPrefix(sample[0][depth:], sample[len(sample)-1][depth:])
		if depth+len(shared) < p.keyDepth(maxRounds) {
			return p.addGroup(level+1, sample)
		}
	}
	return p.addBucket(depth)
}

// A batch is the working memory for strings that go through the rounds together.
type batch struct {
	indexes [sortkit.Batch]uint8 // of those without a bucket yet
	keys    [sortkit.Batch]uint64
	ranks   [sortkit.Batch]uint16
}

// classify sets ids[i] to the bucket of texts[i], for at most sortkit.Batch strings.
func (b *batch) classify(p *split, texts []string, ids []uint16) {
	touch(texts, p.depth, p.keyDepth(len(p.rounds)))
	waiting := b.indexes[:0]
	for i, s := range texts {
		switch {
		case p.prefix == "" || strings.HasPrefix(s[p.depth:], p.prefix):
			ids[i], waiting = isGroup, append(waiting, uint8(i))
		case s[p.depth:] < p.prefix:
			ids[i] = 0
		default:
			ids[i] = uint16(len(p.shared) - 1)
		}
	}
	for level := 0; len(waiting) > 0; level++ {
		waiting = b.lookUp(&p.rounds[level], p.keyDepth(level), texts, waiting, ids)
	}
}

// lookUp replaces each waiting string's group in ids by its outcome in the round,
// and returns those that go on to the next.
func (b *batch) lookUp(r *round, depth int, texts []string, waiting []uint8, ids []uint16) []uint8 {
	for k, i := range waiting {
		b.keys[k] = groupKey(ids[i]-isGroup, TextKey(texts[i], depth))
	}
	r.tree.Rank(&b.keys, b.ranks[:len(waiting)])
	kept := 0
	for k, i := range waiting {
		rank := int(b.ranks[k])
		below := int((b.keys[k] - r.splitters[rank]) >> 63)
		ids[i] = r.outcomes[2*rank+1-below]
		waiting[kept] = i
		kept += int(ids[i] / isGroup)
	}
	return waiting[:kept]
}
