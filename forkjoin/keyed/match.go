package keyed

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Match is an inner join. It returns pair(a, b) for each a and b whose keys are
// equal, in the order of a loop over as around a loop over bs.
//
// It indexes bs, so that had best be the shorter. The extra memory is what [Group]
// takes and returns for bs, up to 64 bytes for each of their keys, and an int for
// each of as. Match panics if there are more pairs than an int can count.
func Match[A, B any, K comparable, R any](as []A, bs []B, keyA func(A) K, keyB func(B) K, pair func(A, B) R, opts ...forkjoin.Option) (pairs []R) {
	inJob(opts, func(w *sched.Worker, grain int) {
		keys, spans, members := arrange(w, grain, bs, keyB)
		j := join[A, B, R]{as: as, members: members, spans: spans, pair: pair}
		j.groups = findAll(w, newIndex(w, keys), as, keyA)
		pairs = j.run(w)
	})
	return pairs
}

// An index finds the position of a key among distinct keys.
type index[K comparable] struct {
	hasher[K]
	keys []K
	// A slot is zero, or holds a position plus one, under the low bits of the key's hash.
	slots []shim.Uint64
}

const positionBits = 40

// home returns the first slot to try, by the high bits of a hash.
func (x *index[K]) home(hash uint32) int {
	slot, _ := bits.Mul64(uint64(hash)<<32, uint64(len(x.slots)))
	return int(slot)
}

func newIndex[K comparable](w *sched.Worker, keys []K) *index[K] {
	const roomy = 1024 // so that a few keys seldom collide
	size := 1 << bits.Len(uint(max(slotsPerKey*len(keys), min(32*len(keys), roomy))))
	x := &index[K]{hasher: newHasher[K](), keys: keys, slots: sortkit.Uncleared[shim.Uint64](size)}
	sched.Blocks{N: size, Size: longBlock}.Each(w, func(_, lo, hi int) { clear(x.slots[lo:hi]) })
	sched.Blocks{N: len(keys), Size: shortBlock}.Each(w, func(_, lo, end int) {
		var hashes [batch]uint32
		var seen [batch]uint64
		for ; lo < end; lo += batch {
			n := min(batch, end-lo)
			x.look(hashes[:n], seen[:n], keys[lo:lo+n])
			for i, hash := range hashes[:n] {
				for at := x.home(hash); !x.slots[at].CompareAndSwap(0, uint64(hash)<<positionBits|uint64(lo+i+1)); {
					at = (at + 1) & (size - 1)
				}
			}
		}
	})
	return x
}

// look hashes keys and loads their home slots, in a loop whose cache misses overlap.
func (x *index[K]) look(hashes []uint32, slots []uint64, keys []K) {
	x.hashAll(hashes, keys)
	for i, hash := range hashes {
		slots[i] = x.slots[x.home(hash)].Load()
	}
}

// findAll returns the position of each element's key, or -1.
func findAll[E any, K comparable](w *sched.Worker, x *index[K], xs []E, key func(E) K) []int {
	positions := sortkit.Uncleared[int](len(xs))
	l := sched.Loop[*probe[K]]{N: len(xs), NeverBlocks: true}
	l.Chunk = func(_ *sched.Worker, p *probe[K], lo, hi int) *probe[K] {
		if size := min(batch, len(xs)); p == nil {
			p = &probe[K]{make([]K, size), make([]uint32, size), make([]uint64, size)}
		}
		for ; lo < hi; lo += batch {
			n := min(batch, hi-lo)
			apply(p.keys[:n], xs[lo:], key)
			x.find(positions[lo:lo+n], p)
		}
		return p
	}
	l.Run(w)
	return positions
}

// A probe is room to look up a batch of keys.
type probe[K comparable] struct {
	keys   []K
	hashes []uint32
	slots  []uint64
}

func (x *index[K]) find(positions []int, p *probe[K]) {
	keys, hashes, slots := p.keys[:len(positions)], p.hashes[:len(positions)], p.slots[:len(positions)]
	x.look(hashes, slots, keys)
	for i, slot := range slots {
		tag := uint64(hashes[i]) << positionBits
		for step := 1; slot != 0 && (slot^tag >= 1<<positionBits || x.keys[slot^tag-1] != keys[i]); step++ {
			slot = x.slots[(x.home(hashes[i])+step)&(len(x.slots)-1)].Load()
		}
		positions[i] = int(slot%(1<<positionBits)) - 1
	}
}

// A join makes the pairs, once each of as has found its group.
type join[A, B, R any] struct {
	as      []A
	groups  []int // for each of as, an index of spans, or -1
	spans   []span
	members []B
	pair    func(A, B) R
}

// run shares out the pairs and not as, since one element may have most of them.
func (j *join[A, B, R]) run(w *sched.Worker) []R {
	blocks := sched.Blocks{N: len(j.as), Size: batch}
	starts := make([]int, blocks.Count()+1)
	blocks.Each(w, func(b, lo, hi int) {
		count := 0
		for _, group := range j.groups[lo:hi] {
			count = addPairs(count, j.spanOf(group).size)
		}
		starts[b+1] = count
	})
	for b := range blocks.Count() {
		starts[b+1] = addPairs(starts[b], starts[b+1])
	}
	pairs := sortkit.Uncleared[R](starts[blocks.Count()])
	sched.For(w, len(pairs), 0, func(_ *sched.Worker, lo, hi int) {
		next, _ := slices.BinarySearch(starts, lo+1)
		j.fill(pairs[lo:hi], (next-1)*batch, lo-starts[next-1])
	})
	return pairs
}

func addPairs[N int](a, b N) N {
	if a+b < 0 {
		panic(errTooManyPairs)
	}
	return a + b
}

var errTooManyPairs = fmt.Errorf("keyed: Match: more than %d pairs", math.MaxInt)

func (j *join[A, B, R]) spanOf(group int) span {
	if group < 0 {
		return span{}
	}
	return j.spans[group]
}

// fill makes the pairs of the elements from first on, leaving out the first skip.
func (j *join[A, B, R]) fill(pairs []R, first, skip int) {
	for i, n := first, 0; n < len(pairs); i++ {
		s := j.spanOf(j.groups[i])
		if skip >= s.size {
			skip -= s.size
			continue
		}
		for at, end := s.start+skip, s.start+min(s.size, skip+len(pairs)-n); at < end; at++ {
			pairs[n] = j.pair(j.as[i], j.members[at])
			n++
		}
		skip = 0
	}
}
