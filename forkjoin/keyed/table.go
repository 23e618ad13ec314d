package keyed

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/magpie/magpie/internal/sort/sortkit"
)

// A table is a hash table that gives keys ids, from 1 in the order of their first
// appearance, and keeps a total for each. The total of an unused id is zero.
//
// A key's home is the first slot that it tries. That takes one multiplication to find,
// and keeps close numbers from colliding at all. A key whose home is taken is displaced:
// it goes on by a stride that is seeded, so no choice of keys makes a long search.
type table[K comparable, V any] struct {
	hasher[K]
	rows       int      // how many will be added or looked up, at most
	slots      []uint32 // ids, or 0; the length is a power of two
	multiplier uint64   // with shift, takes a word to its home
	shift      uint8
	displaced  int // how many keys are not in their homes
	retries    int // how often the multiplier has been changed

	count   int
	keys    []K      // by id, as are digests and totals
	digests []digest // nil for word keys
	totals  []V
}

func newTable[K comparable, V any](h hasher[K], rows int) table[K, V] {
	t := table[K, V]{hasher: h, rows: rows, multiplier: golden}
	t.grow(1)
	return t
}

// reset empties t and keeps its memory.
func (t *table[K, V]) reset() {
	if t.count > 0 {
		clear(t.slots)
		clear(t.totals[:1+t.count])
		t.count, t.displaced = 0, 0
	}
}

// grow makes room for at least so many keys. It quadruples a table that fits in cache,
// and gives a short input fewer slots a key, since memory then costs more than collisions
// do. Without either, Reduce of 10,000 rows with many keys takes 9% to 15% longer.
func (t *table[K, V]) grow(need int) {
	room := max(fewestKeys, len(t.keys)-1)
	for room < need {
		if room *= 2; room < trialKeys {
			room *= 2
		}
	}
	room = max(need, min(room, t.rows))
	t.keys, t.totals = resized(t.keys, 1+room), resized(t.totals, 1+room)
	if !t.words {
		t.digests = resized(t.digests, 1+room)
	}
	slotBits := bits.Len(uint(max(min(slotsPerKey*room, t.rows+t.rows/2), min(t.rows/4, fewestSlots), room+1) - 1))
	if 1<<slotBits > len(t.slots) {
		t.slots, t.shift = make([]uint32, 1<<slotBits), uint8(64-slotBits)
		t.refill()
	}
}

func resized[E any](xs []E, size int) []E {
	longer := make([]E, size)
	copy(longer, xs)
	return longer
}

// refill gives every key one of the slots, which are empty.
func (t *table[K, V]) refill() {
	t.displaced = 0
	for id := 1; id <= t.count; id++ {
		d := digestAt(t.keys, t.digests, id)
		slot := &t.slots[t.home(d.word)]
		if *slot != 0 {
			slot, t.displaced = t.slotFor(t.keys[id], d), t.displaced+1
		}
		*slot = uint32(id)
	}
}

// digestAt returns digests[i], which for word keys is not kept.
func digestAt[K any](keys []K, digests []digest, i int) digest {
	if digests == nil {
		return digest{word: sortkit.BitsOf(keys[i])}
	}
	return digests[i]
}

func (t *table[K, V]) home(word uint64) uint64 { return word * t.multiplier >> (t.shift % 64) }

// after returns the slot that word tries after the one at that index.
func (t *table[K, V]) after(at, word uint64) uint64 {
	return (at + (scramble(word, t.mask, t.factor)>>24 | 1)) & uint64(len(t.slots)-1)
}

// holds reports whether id is that of key.
func (t *table[K, V]) holds(id uint32, key *K, d digest) bool {
	return (t.words || t.digests[id] == d) && (d.rest != 0 || t.keys[id] == *key)
}

// slotFor returns the slot of key, or else the empty one where it belongs.
func (t *table[K, V]) slotFor(key K, d digest) *uint32 {
	for at := t.home(d.word); ; at = t.after(at, d.word) {
		slot := &t.slots[at]
		if id := *slot; id == 0 || t.holds(id, &key, d) {
			return slot
		}
	}
}

// guess returns the id of a word key that is in its home, and otherwise most likely 0.
// Unlike idOf, it is inlined.
func (t *table[K, V]) guess(key K) uint32 {
	if unsafe.Sizeof(key) <= 8 {
		if id := t.slots[sortkit.BitsOf(key)*t.multiplier>>(t.shift%64)]; t.keys[id] == key {
			return id
		}
	}
	return 0
}

// idOf returns the id of key, which it adds if it is new. Without its own look at
// the key's home, Reduce over words of text takes 14% longer.
func (t *table[K, V]) idOf(key K) uint32 {
	if t.hasWords() {
		return t.find(key, digest{word: sortkit.BitsOf(key)})
	}
	d := t.digest(key)
	if id := t.slots[t.home(d.word)]; id != 0 && t.holds(id, &key, d) {
		return id
	}
	return t.find(key, d)
}

// find is idOf for a key whose digest is known.
func (t *table[K, V]) find(key K, d digest) uint32 {
	slot := &t.slots[t.home(d.word)]
	displaced := *slot != 0 && !t.holds(*slot, &key, d)
	if displaced {
		slot = t.slotFor(key, d)
	}
	if *slot != 0 {
		return *slot
	}
	if t.count+1 == len(t.keys) {
		t.grow(t.count + 1)
		return t.find(key, d)
	}
	t.count++
	if *slot, t.keys[t.count] = uint32(t.count), key; !t.hasWords() {
		t.digests[t.count] = d
	}
	if displaced {
		if t.displaced++; t.changeMultiplier() {
			clear(t.slots)
			t.refill()
		}
	}
	return uint32(t.count)
}

// changeMultiplier draws another if too many keys are displaced, and reports whether it
// did. For every multiplier, the multiples of some number crowd into a few homes.
func (t *table[K, V]) changeMultiplier() bool {
	twiceChance := int(uint64(t.count) * uint64(t.count) >> ((64 - t.shift) % 64))
	if t.displaced <= twiceChance+fewDisplaced || t.retries == mostMultipliers {
		return false
	}
	t.multiplier, t.retries = randomWord()|1, t.retries+1
	return true
}

// findAll is find for each of keys. Word keys need no digests.
func (t *table[K, V]) findAll(ids []uint32, keys []K, digests []digest) {
	if t.count+len(keys) >= len(t.keys) {
		t.grow(t.count + len(keys))
	}
	for i := 0; i < len(keys); i++ {
		if t.hasWords() {
			if i += t.findWordsAtHome(ids[i:], keys[i:]); i == len(keys) {
				return
			}
		}
		ids[i] = t.find(keys[i], digestAt(keys, digests, i))
	}
}

// findWordsAtHome is findAll for word keys until one meets another in its home, and returns
// how many it did. It does not branch on whether a key is new, which is often a coin
// toss: it writes each under the next id, and lets an empty slot stand for that id.
// Without it, Reduce over millions of keys takes 30% longer.
func (t *table[K, V]) findWordsAtHome(ids []uint32, keys []K) (done int) {
	slots, known, multiplier, shift, next := t.slots, t.keys, t.multiplier, t.shift%64, uint32(t.count+1)
	ids = ids[:len(keys)]
	for ; done < len(keys); done++ {
		key := keys[done]
		slot := &slots[sortkit.BitsOf(key)*multiplier>>shift]
		empty := uint32((int64(*slot) - 1) >> 63) // all ones, or zero
		id := *slot | next&empty
		if known[next] = key; known[id] != key {
			break
		}
		*slot, ids[done] = id, id
		next -= empty
	}
	t.count = int(next - 1)
	return done
}

// contents returns t's keys and totals, as copies if that frees much memory.
func (t *table[K, V]) contents() ([]K, []V) {
	keys, totals := t.keys[1:1+t.count], t.totals[1:1+t.count]
	if t.count < len(t.keys)/2 {
		return slices.Clone(keys), slices.Clone(totals)
	}
	return slices.Clip(keys), slices.Clip(totals)
}
