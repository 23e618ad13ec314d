package executor

import "hash/maphash"

// keyTable finds the flow of a key. It is linked through the flows, and a key is
// hashed once, before the lock is taken. A Go map would hash it three times under
// the lock, for a flow that often serves a single task.
type keyTable struct {
	buckets []*Flow // their number is a power of two
	len     int
}

var keySeed = maphash.MakeSeed()

func hashKey(key string) uint32 { return uint32(maphash.String(keySeed, key)) }

func (k *keyTable) bucket(hash uint32) **Flow { return &k.buckets[hash&uint32(len(k.buckets)-1)] }

// find returns nil if key has no flow.
func (k *keyTable) find(key string, hash uint32) *Flow {
	if k.len == 0 {
		return nil
	}
	f := *k.bucket(hash)
	for f != nil && (f.hash != hash || f.key != key) {
		f = f.inBucket
	}
	return f
}

// add needs a flow whose key is not in the table.
func (k *keyTable) add(f *Flow) {
	if k.len++; 2*k.len > len(k.buckets) {
		k.resize(max(2*len(k.buckets), 2))
	}
	k.link(f)
}

func (k *keyTable) remove(f *Flow) {
	at := k.bucket(f.hash)
	for *at != f {
		at = &(*at).inBucket
	}
	*at = f.inBucket
	if k.len--; len(k.buckets) > smallTable && k.len < len(k.buckets)/sparseTable {
		k.resize(len(k.buckets) / 2)
	}
}

func (k *keyTable) link(f *Flow) {
	first := k.bucket(f.hash)
	f.inBucket, *first = *first, f
}

func (k *keyTable) resize(buckets int) {
	old := k.buckets
	k.buckets = make([]*Flow, buckets)
	for _, f := range old {
		for f != nil {
			next := f.inBucket
			k.link(f)
			f = next
		}
	}
}
