package keyed

import "math/bits"

const (
	// batch is the most rows that pass through a table at once. Each step takes a
	// whole batch, so that its loop is tight and its cache misses overlap.
	batch = 256
	// slotsPerKey keeps most keys in their first slot: any other costs a mispredicted branch.
	slotsPerKey = 4
)

// A table numbers keys from 1 in the order of their first appearance, and keeps a
// total for each. Index 0 of keys, hashes and totals is unused, so that a zero slot is empty.
type table[K comparable, V any] struct {
	*tally[K, V]
	slots  []uint32 // ids, by open addressing; the length is a power of two
	count  int
	keys   []K
	hashes []uint32 // not kept up for word keys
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
	if need := 1 + t.count + more; need > len(t.keys) {
		size := max(need, min(4*len(t.keys), t.n+1))
		t.keys, t.totals = resized(t.keys, size), resized(t.totals, size)
		t.hashes = resized(t.hashes, size)
	}
	if need := slotsPerKey * (t.count + more); need > len(t.slots) {
		t.slots = make([]uint32, 1<<bits.Len(uint(need-1)))
		mask := uint32(len(t.slots) - 1)
		for i, hash := range t.allHashes() {
			for t.slots[hash&mask] != 0 {
				hash++
			}
			t.slots[hash&mask] = uint32(i + 1)
		}
	}
}

func resized[E any](xs []E, size int) []E {
	longer := make([]E, size)
	copy(longer, xs)
	return longer
}

// allHashes returns the hashes of the keys, in their order.
func (t *table[K, V]) allHashes() []uint32 {
	hashes := t.hashes[1 : 1+t.count]
	if t.word {
		t.hashAll(hashes, t.keys[1:1+t.count])
	}
	return hashes
}

// add folds at most a batch of rows into t, and sets ids to those of their keys.
// Word keys need no hashes.
func (t *table[K, V]) add(ids []uint32, keys []K, hashes []uint32, values []V) {
	t.reserve(len(keys))
	before := t.count
	if t.word {
		t.numberWords(ids, keys)
	} else {
		t.number(ids, keys, hashes)
	}
	if t.fold == nil {
		return
	}
	if t.count > before {
		ids, values = t.startTotals(uint32(before+1), ids, values)
	}
	t.fold(t.totals, ids, values)
}

func (t *table[K, V]) number(ids []uint32, keys []K, hashes []uint32) {
	mask := uint32(len(t.slots) - 1)
	for i, hash := range hashes[:len(keys)] {
		for at := hash; ; at++ {
			id := t.slots[at&mask]
			if id == 0 {
				t.count++
				id = uint32(t.count)
				t.slots[at&mask], t.keys[id], t.hashes[id] = id, keys[i], hash
			} else if t.hashes[id] != hash || t.keys[id] != keys[i] {
				continue
			}
			ids[i] = id
			break
		}
	}
}

// numberWords does not branch on whether a key is new, which is often a coin toss.
// It writes each key in the next free place, and lets an empty slot stand for that place.
func (t *table[K, V]) numberWords(ids []uint32, keys []K) {
	t.hashAll(ids, keys)
	slots, known, next := t.slots, t.keys, uint32(t.count+1)
	mask := uint32(len(slots) - 1)
	ids = ids[:len(keys)]
	for i, key := range keys {
		known[next] = key
		for at := ids[i]; ; at++ {
			slot := &slots[at&mask]
			empty := uint32((int64(*slot) - 1) >> 63) // all ones, or zero
			if id := *slot | next&empty; known[id] == key {
				*slot, ids[i] = id, id
				next -= empty
				break
			}
		}
	}
	t.count = int(next - 1)
}

// startTotals starts the total of each new key, from id next on, with its first
// value. It returns the other rows, and like numberWords does not branch.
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
