package graph

import (
	"hash/maphash"
	"math/bits"
	_ "sync/atomic" // so that the user's package, where this generic code is compiled, can inline the atomics

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
)

// A table holds a Memo's entries. On two workers, a sync.Map takes 1.8 times as long to
// fill and 1.6 times as long to read, and 64 maps with a lock each 1.25 and 2.5 times.
// The tables of package keyed would not do, since they cannot be read while they grow.
type table[K comparable, V any] struct {
	seed   maphash.Seed
	shards [1 << shardBits]shim.Pointer[shard[K, V]] // nil until first used
}

// An entry is a key's result, which is written once, by its computation.
type entry[K comparable, V any] struct {
	computation shim.Pointer[computation] // nil once it has succeeded
	key         K
	value       V
}

func (e *entry[K, V]) name() any { return e.key }

// A shard is a hash table with open addressing, whose readers need no lock: entries
// never move, and the slots grow by being copied.
//
// A slot holds the low half of a key's hash above its entry's number, or 0 if it is
// empty. So the slots are small, the collector passes over them, and copying them
// touches no entry.
type shard[K comparable, V any] struct {
	slots shim.Pointer[[]shim.Uint64] // written under mu; a power of two in length
	// Entries are numbered from 1, and slabs[i] holds those from 2^i to 2^(i+1) − 1.
	slabs [32][]entry[K, V] // each written under mu, before a slot leads to it
	_     cpu.CacheLinePad

	mu      shim.Mutex
	entries uint32 // under mu
	_       cpu.CacheLinePad
}

// shardOf returns the shard that key belongs in, and its hash there.
func (t *table[K, V]) shardOf(key K) (*shard[K, V], uint32) {
	hash := maphash.Comparable(t.seed, key)
	home := &t.shards[hash>>(64-shardBits)]
	if home.Load() == nil {
		s := new(shard[K, V])
		s.slots.Store(new(make([]shim.Uint64, 4)))
		home.CompareAndSwap(nil, s)
	}
	return home.Load(), uint32(hash)
}

func (s *shard[K, V]) entry(number uint32) *entry[K, V] {
	slab := bits.Len32(number) - 1
	return &s.slabs[slab][number-1<<slab]
}

// find returns key's slot and its entry, or else the empty slot where it would go.
func (s *shard[K, V]) find(key K, hash uint32) (*shim.Uint64, *entry[K, V]) {
	slots := *s.slots.Load()
	for i := hash; ; i++ {
		slot := &slots[i&uint32(len(slots)-1)]
		word := slot.Load()
		if word == 0 {
			return slot, nil
		}
		if uint32(word>>32) != hash {
			continue
		}
		if e := s.entry(uint32(word)); e.key == key {
			return slot, e
		}
	}
}

// replace gives key a new entry, which c is to compute, unless its entry is no
// longer old; then it returns nil. old is nil for a key that had none.
func (s *shard[K, V]) replace(key K, hash uint32, old *entry[K, V], c *computation) *entry[K, V] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slots := *s.slots.Load(); int(s.entries) >= len(slots)/2 {
		s.slots.Store(new(doubled(slots)))
	}
	slot, current := s.find(key, hash)
	if current != old {
		return nil
	}
	s.entries++
	number := s.entries
	// The first number to fall in a slab is its lowest, which is also its length.
	if slab := &s.slabs[bits.Len32(number)-1]; *slab == nil {
		*slab = make([]entry[K, V], number)
	}
	e := s.entry(number)
	e.key, c.entry = key, e
	e.computation.Store(c)
	slot.Store(uint64(hash)<<32 | uint64(number))
	return e
}

func doubled(old []shim.Uint64) []shim.Uint64 {
	slots := make([]shim.Uint64, 2*len(old))
	clear(slots) // saves a tenth of filling a Memo: a fresh page that is read before it is written faults twice
	mask := uint64(len(slots) - 1)
	for i := range old {
		if word := old[i].Load(); word != 0 {
			to := word >> 32 & mask
			for slots[to].Load() != 0 {
				to = (to + 1) & mask
			}
			slots[to].Store(word)
		}
	}
	return slots
}
