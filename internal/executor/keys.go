package executor

import "hash/maphash"

// keyTable finds the lane of a key. It is linked through the lanes, and a key is
// hashed once, before the lock is taken. A Go map would hash it three times under
// the lock, for a lane that often serves a single task.
type keyTable struct {
	buckets []*Lane // their number is a power of two
	len     int
}

var keySeed = maphash.MakeSeed()

func hashKey(key string) uint32 { return uint32(maphash.String(keySeed, key)) }

func (k *keyTable) bucket(hash uint32) **Lane { return &k.buckets[hash&uint32(len(k.buckets)-1)] }

// find returns nil if key has no lane.
func (k *keyTable) find(key string, hash uint32) *Lane {
	if k.len == 0 {
		return nil
	}
	l := *k.bucket(hash)
	for l != nil && (l.hash != hash || l.key != key) {
		l = l.inBucket
	}
	return l
}

// add needs a lane whose key is not in the table.
func (k *keyTable) add(l *Lane) {
	if k.len++; 2*k.len > len(k.buckets) {
		k.resize(max(2*len(k.buckets), 2))
	}
	k.link(l)
}

func (k *keyTable) remove(l *Lane) {
	at := k.bucket(l.hash)
	for *at != l {
		at = &(*at).inBucket
	}
	*at = l.inBucket
	if k.len--; len(k.buckets) > 4*smallTable && k.len < len(k.buckets)/16 {
		k.resize(len(k.buckets) / 2)
	}
}

func (k *keyTable) link(l *Lane) {
	first := k.bucket(l.hash)
	l.inBucket, *first = *first, l
}

func (k *keyTable) resize(buckets int) {
	old := k.buckets
	k.buckets = make([]*Lane, buckets)
	for _, l := range old {
		for l != nil {
			next := l.inBucket
			k.link(l)
			l = next
		}
	}
}
