package forkjoin

import (
	"encoding/binary"
	"math"
	"strings"
	"time"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/numsort"
	"github.com/magpie/magpie/internal/sort/sortkit"
	"github.com/magpie/magpie/internal/sort/strsort"
)

// SortByKeys is [SortByKey] for a compound key: several fields, any of them
// descending, or a time, a byte slice or a hash. key adds the fields of x to k,
// most significant first. The sort is stable.
//
// It calls key exactly once for each item, from several goroutines at once and
// before it moves any. If key panics, xs is left as it was.
//
// Its extra memory is that of SortByKey by a string, and a copy of each key: 8
// bytes for a number, 12 for a time, and for a text its length, plus 2, plus 1 for
// each zero byte. Keys that are a single number may take 8 bytes more.
func SortByKeys[S ~[]E, E any](xs S, key func(k *Key, x E), opts ...Option) {
	sortByFields(xs, func(k *Key, i int) { key(k, xs[i]) }, opts)
}

// SortedIndexes returns the indexes below n in the order that [SortByKeys] would
// give their items, and moves nothing. Use it to sort several columns together:
// the item that belongs at position j is the one at index order[j].
//
// It calls key exactly once for each index, from several goroutines at once. It
// panics if n is negative.
func SortedIndexes(n int, key func(k *Key, i int), opts ...Option) (order []int) {
	if n < 0 {
		panic("forkjoin: SortedIndexes of a negative number of items")
	}
	order = sortkit.Uncleared[int](n)
	sortByFields(order, func(k *Key, i int) { order[i] = i; key(k, i) }, opts)
	return order
}

func sortByFields[E any](xs []E, key func(k *Key, i int), opts []Option) {
	by := strsort.Keys{Load: func(keys []string, first int) { encodeKeys(keys, first, key) }, MaybeNumbers: true}
	defer sched.WrapPanic()
	strsort.SortByKey(func(job func(*sched.Worker)) { run(opts, job) }, xs, by)
}

// A Key collects the fields that one item is sorted by. Keys are ordered by their
// first fields, then by their second, and so on; one that runs out of fields
// comes first. Each method returns the Key, so that calls can be chained:
//
//	k.String(p.team).Desc().Int(p.goals)
//
// Where two keys are equal so far, their next fields must come from the same
// method and go the same way, or else their order is unspecified. A Key is good
// only during the call that received it.
type Key struct {
	// Fields are encoded so that keys compare as their bytes do. No field's
	// encoding is a prefix of another's of its kind.
	encoded    []byte
	descending bool
}

// Desc makes the next field descending. Items with equal keys still keep their order.
func (k *Key) Desc() *Key {
	k.descending = true
	return k
}

// Uint adds an unsigned integer.
func (k *Key) Uint(x uint64) *Key {
	k.encoded = binary.BigEndian.AppendUint64(k.encoded, x^k.takeDirection())
	return k
}

// Int adds a signed integer.
func (k *Key) Int(x int64) *Key { return k.Uint(uint64(x) ^ 1<<63) }

// Float adds a number in the order of [cmp.Compare]: NaNs are least and equal to
// each other, and -0 equals +0.
func (k *Key) Float(x float64) *Key {
	return k.Uint(numsort.FloatWord(math.Float64bits(x), 1<<63, math.Float64bits(math.Inf(1))))
}

// Bool adds a truth value. False comes before true.
func (k *Key) Bool(x bool) *Key {
	b := byte(k.takeDirection())
	if x {
		b ^= 1
	}
	k.encoded = append(k.encoded, b)
	return k
}

// Time adds an instant. Its location and monotonic clock reading do not count.
func (k *Key) Time(t time.Time) *Key {
	nanoseconds := uint32(t.Nanosecond())
	if k.descending {
		nanoseconds = ^nanoseconds
	}
	k.encoded = binary.BigEndian.AppendUint32(k.Int(t.Unix()).encoded, nanoseconds)
	return k
}

// String adds a text, in the order of [strings.Compare].
func (k *Key) String(s string) *Key {
	// The text ends with the bytes 0, 0, and a zero inside it becomes 0, 1.
	start := len(k.encoded)
	for zero := strings.IndexByte(s, 0); zero >= 0; zero = strings.IndexByte(s, 0) {
		k.encoded, s = append(append(k.encoded, s[:zero]...), 0, 1), s[zero+1:]
	}
	k.encoded = append(append(k.encoded, s...), 0, 0)
	if k.takeDirection() != 0 {
		for i, b := range k.encoded[start:] {
			k.encoded[start+i] = ^b
		}
	}
	return k
}

// Bytes adds a copy of b, in the order of [bytes.Compare]. For a hash or another
// array h, pass h[:].
func (k *Key) Bytes(b []byte) *Key { return k.String(unsafe.String(unsafe.SliceData(b), len(b))) }

// takeDirection returns the bits to invert in the field that is being added.
func (k *Key) takeDirection() (invert uint64) {
	if k.descending {
		k.descending, invert = false, math.MaxUint64
	}
	return invert
}

// A keyBatch is a Key that collects several in a row, and where each of them starts.
type keyBatch struct {
	key    Key
	bounds [sortkit.Batch + 1]int
}

var idleBatches = shim.Pool{New: func() any { return new(keyBatch) }}

// encodeKeys fills keys with those of the items from first on. A batch of them
// shares one allocation.
func encodeKeys(keys []string, first int, key func(k *Key, i int)) {
	b := idleBatches.Get().(*keyBatch)
	k, bounds := &b.key, &b.bounds
	for len(keys) > 0 {
		n := min(len(keys), sortkit.Batch)
		k.encoded = k.encoded[:0]
		for i := range n {
			k.descending = false
			key(k, first+i)
			bounds[i+1] = len(k.encoded)
		}
		batch := string(k.encoded)
		for i := range n {
			keys[i] = batch[bounds[i]:bounds[i+1]]
		}
		keys, first = keys[n:], first+n
	}
	idleBatches.Put(b)
}
