package keyed

import (
	"math/bits"
	"unsafe"
)

const (
	// batch is the most rows that pass through a table at once. Each step takes a
	// whole batch, so that its loop is tight and its cache misses overlap.
	batch = 256
	// slotsPerKey keeps most keys in their first slot: any other costs a mispredicted branch.
	slotsPerKey = 4
)

// A table numbers keys from 1 in the order of their first appearance, and keeps a
// total for each. Index 0 of keys, hashes and totals is unused, so that a zero slot is empty.
//
// A key is in the first free slot of those that its hash names. But a word key
// first tries its home, which takes one multiplication to find and keeps close
// numbers from colliding at all. Homes are not seeded, and need not be: keys that
// share one cost a single step more.
type table[K comparable, V any] struct {
	*tally[K, V]
	slots  []uint32 // ids, by open addressing; the length is a power of two
	shift  uint8    // takes a word to an index of slots
	count  int
	keys   []K
	hashes []uint64 // nil for word keys
	totals []V

	repeatIDs []uint32 // room for a batch's rows whose keys were there before them
	repeats   []V
}

// reset empties t and keeps its memory.
func (t *table[K, V]) reset() {
	if t.count > 0 {
		clear(t.slots)
		t.count = 0
	}
}

// reserve makes room for so many more keys.
func (t *table[K, V]) reserve(more int) {
	if t.count+more >= len(t.keys) {
		t.grow(t.count + more)
	}
}

// grow quadruples a table that fits in cache, and doubles a larger one. For a short
// input it is thrifty, since memory then costs more than collisions do.
func (t *table[K, V]) grow(need int) {
	const fewKeys, fewSlots = 16, 2048
	room := max(fewKeys, len(t.keys)-1)
	for room < need {
		if room *= 2; room < trialKeys {
			room *= 2
		}
	}
	room = max(need, min(room, t.n))
	t.keys, t.totals = resized(t.keys, 1+room), resized(t.totals, 1+room)
	if !t.word {
		t.hashes = resized(t.hashes, 1+room)
	}
	slotBits := bits.Len(uint(max(min(slotsPerKey*room, t.n+t.n/2), min(t.n/4, fewSlots), room+1) - 1))
	if 1<<slotBits > len(t.slots) {
		t.slots, t.shift = make([]uint32, 1<<slotBits), uint8(64-slotBits)
		for id := 1; id <= t.count; id++ {
			*t.freeSlotFor(id) = uint32(id)
		}
	}
}

func (t *table[K, V]) freeSlotFor(id int) (slot *uint32) {
	var hash uint64
	if t.word {
		slot, hash = &t.slots[home(&t.keys[id], t.shift)], scramble(wordOf(&t.keys[id]), t.mask, t.factor)
	} else {
		slot, hash = t.slotAt(t.hashes[id], 0), t.hashes[id]
	}
	for step := 0; *slot != 0; step++ {
		slot = t.slotAt(hash, step)
	}
	return slot
}

func home[K any](key *K, shift uint8) uint64 { return wordOf(key) * golden >> (shift % 64) }

// slotAt leaves out the bits of a hash that name its part, which all of a part's keys share.
func (t *table[K, V]) slotAt(hash uint64, step int) *uint32 {
	return &t.slots[probeAt(hash<<mostPartBits, t.shift, step)]
}

// probeAt returns the slot for a step of a search. Each hash has a stride of its own,
// because keys can be chosen whose homes make one long row.
func probeAt[H uint64](hash H, shift uint8, step int) H {
	shift %= 64
	stride := hash<<20>>shift | 1
	return (hash + H(step)*stride<<shift) >> shift
}

// guess returns the id of a word key that is in its home, and otherwise most likely 0.
// Unlike find, it is inlined.
func (t *table[K, V]) guess(key K) uint32 {
	if unsafe.Sizeof(key) <= 8 {
		if id := t.slots[home(&key, t.shift)]; t.keys[id] == key {
			return id
		}
	}
	return 0
}

// find returns the id of key, and whether it is new.
func (t *table[K, V]) find(key K) (id uint32, isNew bool) {
	t.reserve(1)
	if !t.word {
		return t.findHashed(key, t.hash(key))
	}
	slot := &t.slots[home(&key, t.shift)]
	for step := 0; *slot != 0; step++ {
		if t.keys[*slot] == key {
			return *slot, false
		}
		slot = t.slotAt(scramble(wordOf(&key), t.mask, t.factor), step)
	}
	t.count++
	*slot, t.keys[t.count] = uint32(t.count), key
	return *slot, true
}

func (t *table[K, V]) findHashed(key K, hash uint64) (id uint32, isNew bool) {
	for step := 0; ; step++ {
		slot := t.slotAt(hash, step)
		if *slot == 0 {
			t.count++
			*slot, t.keys[t.count], t.hashes[t.count] = uint32(t.count), key, hash
			return *slot, true
		}
		if t.hashes[*slot] == hash && (hash%2 == 0 || t.keys[*slot] == key) {
			return *slot, false
		}
	}
}

func resized[E any](xs []E, size int) []E {
	longer := make([]E, size)
	copy(longer, xs)
	return longer
}

// add folds at most a batch of rows into t, and sets ids to those of their keys.
// Word keys need no hashes.
func (t *table[K, V]) add(ids []uint32, keys []K, hashes []uint64, values []V) {
	t.reserve(len(keys))
	before := t.count
	if t.word {
		t.numberWords(ids, keys)
	} else {
		for i, key := range keys {
			ids[i], _ = t.findHashed(key, hashes[i])
		}
	}
	if t.fold == nil {
		return
	}
	if t.count > before {
		ids, values = t.startTotals(uint32(before+1), ids, values)
	}
	t.fold(t.totals, ids, values)
}

// numberWords sets ids to those of keys.
func (t *table[K, V]) numberWords(ids []uint32, keys []K) {
	for i := 0; ; i++ {
		if i += t.numberAtHome(ids[i:], keys[i:]); i == len(keys) {
			return
		}
		ids[i], _ = t.find(keys[i])
	}
}

// numberAtHome numbers keys until one finds another in its home, and returns how many.
// It does not branch on whether a key is new, which is often a coin toss: it writes
// each in the next free place, and lets an empty slot stand for that place.
func (t *table[K, V]) numberAtHome(ids []uint32, keys []K) (done int) {
	slots, known, shift, next := t.slots, t.keys, t.shift, uint32(t.count+1)
	ids = ids[:len(keys)]
	for ; done < len(keys); done++ {
		key := keys[done]
		slot := &slots[home(&key, shift)]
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

// startTotals starts the total of each new key, from id next on, with its first
// value. It returns the other rows, and like numberAtHome does not branch.
func (t *table[K, V]) startTotals(next uint32, ids []uint32, values []V) ([]uint32, []V) {
	if len(t.repeats) < len(ids) {
		t.repeatIDs, t.repeats = make([]uint32, min(batch, t.n)), make([]V, min(batch, t.n))
	}
	totals, repeatIDs, repeats, n := t.totals, t.repeatIDs, t.repeats, 0
	values = values[:len(ids)]
	for i, id := range ids {
		totals[next], repeatIDs[n], repeats[n] = values[i], id, values[i]
		repeat := (int64(id) - int64(next)) >> 63 // all ones, or zero
		next, n = next+1+uint32(repeat), n-int(repeat)
	}
	return repeatIDs[:n], repeats[:n]
}
