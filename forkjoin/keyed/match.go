package keyed

import (
	"fmt"
	"math"
	"math/bits"
	"sort"
	_ "sync/atomic" // lets a user's package, where this code is compiled, inline atomic operations
	"unsafe"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Match is an inner join. It returns pair(a, b) for each a and b whose keys are
// equal, in the order of a loop over as around a loop over bs.
//
// It indexes bs, so that had best be the shorter. The extra memory is what [Group]
// takes and returns for bs, up to 48 bytes for each of their keys, and 8 for each of
// as. Match panics if bs has 2³² elements, or there are more pairs than an int can count.
func Match[A, B any, K comparable, R any](as []A, bs []B, keyA func(A) K, keyB func(B) K, pair func(A, B) R, opts ...forkjoin.Option) (pairs []R) {
	inJob(opts, func(w *sched.Worker, grain int) {
		if uint64(len(bs)) > math.MaxUint32 {
			panic(fmt.Errorf("keyed: Match: the second slice has %d elements: want fewer than 2³²", len(bs)))
		}
		m := &matcher[A, B, K, R]{as: as, key: keyA, pair: pair}
		if m.index, m.members = arrange(w, grain, bs, keyB, len(as)); m.index.slots == nil {
			m.index.fillSlots(w)
		}
		if m.index.count == len(bs) { // no key repeats; to read the extents anyway takes 12% longer
			m.index.totals, m.members = nil, bs
		}
		m.groups, m.starts = sortkit.Uncleared[shortExtent](len(as)), make([]shim.Int64, len(as)/chunk+2)
		eachRange(w, len(as), m.findGroups)
		// The pairs are shared out, and not as, since one element may have most of them.
		pairs = sortkit.Uncleared[R](m.countPairs())
		eachRange(w, len(pairs), func(lo, hi int) { m.fill(pairs[lo:hi], lo) })
	})
	return pairs
}

// A matcher is one call of Match. It first finds the group of each of as, and then makes the pairs.
type matcher[A, B any, K comparable, R any] struct {
	as   []A
	key  func(A) K
	pair func(A, B) R

	index   *table[K, extent] // where the bs with each key lie in members; see lookUp
	members []B

	groups []shortExtent // for each of as
	starts []shim.Int64  // how many pairs come before each chunk of as
}

// A shortExtent is an extent in half the memory.
type shortExtent struct{ start, size uint32 }

// fillSlots builds the slots of a table that has only its keys and totals, in parallel.
func (t *table[K, V]) fillSlots(w *sched.Worker) {
	slotBits := bits.Len(uint(slotsPerKey * t.count))
	t.slots, t.shift = sortkit.Uncleared[uint32](1<<slotBits), uint8(64-slotBits)
	if !t.words {
		t.digests = sortkit.Uncleared[digest](1 + t.count)
		inParallel(w, 1, 1+t.count, func(lo, hi int) { t.digestAll(t.digests[lo:hi], t.keys[lo:hi]) })
	}
	for again := true; again; again = t.changeMultiplier() {
		inParallel(w, 0, len(t.slots), func(lo, hi int) { clear(t.slots[lo:hi]) })
		var displaced shim.Int64
		inParallel(w, 1, 1+t.count, func(lo, hi int) { displaced.Add(t.claimSlots(lo, hi)) })
		t.displaced = int(displaced.Load())
	}
}

// claimSlots gives slots to the ids from lo to hi, while other workers do the same.
func (t *table[K, V]) claimSlots(lo, hi int) (displaced int64) {
	slots := *(*[]shim.Uint32)(unsafe.Pointer(&t.slots))
	for id := lo; id < hi; id++ {
		// The cache misses of loads overlap, and those of swaps do not. Without these
		// loads, Match over millions of keys takes 6% longer.
		if (id-lo)%chunk == 0 {
			for next := id; next < min(id+chunk, hi); next++ {
				slots[t.home(digestAt(t.keys, t.digests, next).word)].Load()
			}
		}
		word := digestAt(t.keys, t.digests, id).word
		at := t.home(word)
		for !slots[at].CompareAndSwap(0, uint32(id)) {
			at = t.after(at, word)
		}
		if at != t.home(word) {
			displaced++
		}
	}
	return displaced
}

// findGroups looks up the elements from lo to hi, and adds the number of their pairs to
// starts, under the chunk after theirs.
func (m *matcher[A, B, K, R]) findGroups(lo, hi int) {
	for lo < hi {
		end := lo + min(hi-lo, chunk-lo%chunk)
		m.starts[lo/chunk+1].Add(lookUp(m.index, m.groups[lo:end], m.as[lo:end], m.key))
		lo = end
	}
}

// lookUp fills groups, and returns the sum of their sizes. A table without totals is one in
// which no key repeats, so the key with id i belongs to member i−1 alone.
//
//go:noinline
func lookUp[A any, K comparable](t *table[K, extent], groups []shortExtent, as []A, keyOf func(A) K) (pairs int64) {
	for i := range as {
		key := keyOf(as[i])
		id := t.guess(key)
		if id == 0 {
			id = *t.slotFor(key, t.digest(key))
		}
		s := shortExtent{id - 1, min(id, 1)}
		if t.totals != nil {
			s = shortExtent{uint32(t.totals[id].start), uint32(t.totals[id].size)}
		}
		groups[i] = s
		pairs += int64(s.size)
	}
	return pairs
}

// countPairs turns the counts into starts, and returns their sum.
func (m *matcher[A, B, K, R]) countPairs() int {
	var sum int64
	for i := range m.starts {
		if sum = m.starts[i].Add(sum); sum < 0 || sum > math.MaxInt {
			panic(fmt.Errorf("keyed: Match: more than %d pairs", math.MaxInt))
		}
	}
	return int(sum)
}

// fill makes the pairs from the one numbered first on.
func (m *matcher[A, B, K, R]) fill(pairs []R, first int) {
	b := sort.Search(len(m.starts), func(b int) bool { return m.starts[b].Load() > int64(first) }) - 1
	a, skip := b*chunk, int64(first)-m.starts[b].Load()
	for ; skip >= int64(m.groups[a].size); a++ {
		skip -= int64(m.groups[a].size)
	}
	at, end := m.groups[a].start+uint32(skip), m.groups[a].start+m.groups[a].size
	for n := range pairs {
		for at == end {
			a++
			at, end = m.groups[a].start, m.groups[a].start+m.groups[a].size
		}
		pairs[n] = m.pair(m.as[a], m.members[at])
		at++
	}
}

// eachRange calls f on ranges that cover n items, in parallel unless they are few and quick.
func eachRange(w *sched.Worker, n int, f func(lo, hi int)) {
	done := 0
	if n <= shortMatch {
		done = whileQuick(w, 0, n, n, f)
	}
	inParallel(w, done, n, f)
}
