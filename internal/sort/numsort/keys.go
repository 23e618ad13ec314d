package numsort

import (
	"cmp"
	"math"
	"reflect"
	"unsafe"

	"github.com/magpie/magpie/internal/sort/sortkit"
)

// encodeKeys stores each item's key as a word that compares as the key does.
func encodeKeys[E any, K cmp.Ordered](words []uint64, xs []E, key func(E) K) {
	for i := range words {
		words[i] = sortkit.BitsOf(key(xs[i]))
	}
	encodeBits[K](words)
}

// encodeField is encodeKeys for the key at offset in each item. It must not read a
// copy: the bytes that equal a key may be padding, which a copy can lose.
func encodeField[K cmp.Ordered, E any](words []uint64, xs []E, offset int) {
	for i := range words {
		words[i] = sortkit.BitsOf(sortkit.ValueAt[K](&xs[i], uintptr(offset)))
	}
	encodeBits[K](words)
}

// encodeUnlessSorted is encodeKeys, but writes nothing if the keys ascend and each
// equals one field of its item, since storing them takes twice as long. It then
// returns the field's offset, for encodeField, and otherwise -1.
func encodeUnlessSorted[E any, K cmp.Ordered](words []uint64, xs []E, key func(E) K) (offset int) {
	k, n := key(xs[0]), 0
	for at := uintptr(0); n == 0 && at+unsafe.Sizeof(k) <= unsafe.Sizeof(xs[0]); at += unsafe.Alignof(k) {
		if unsafe.Alignof(xs[0]) >= unsafe.Alignof(k) && sortkit.ValueAt[K](&xs[0], at) == k {
			offset = int(at)
			n, k = followField(xs, key, at)
		}
	}
	if n == len(xs) {
		return offset
	}
	encodeField[K](words[:n], xs, offset)
	encodeKeys(words[n:n+1], xs[n:], func(E) K { return k })
	encodeKeys(words[n+1:], xs[n+1:], key)
	return -1
}

// followField counts the items whose keys ascend and equal the field at offset, as
// the first one's must. It also returns the last key that it asked for.
func followField[E any, K cmp.Ordered](xs []E, key func(E) K, offset uintptr) (n int, k K) {
	for n = 1; n < len(xs); n++ {
		if k = key(xs[n]); k != sortkit.ValueAt[K](&xs[n], offset) || k < sortkit.ValueAt[K](&xs[n-1], offset) {
			break
		}
	}
	return n, k
}

// encodeBits turns the bits of keys into words that compare as the keys do.
func encodeBits[K cmp.Ordered](words []uint64) {
	sign := uint64(1) << (reflect.TypeFor[K]().Bits() - 1)
	switch kind := kindOf[K](); {
	case kind <= reflect.Int64:
		for i := range words {
			words[i] ^= sign
		}
	case kind == reflect.Float32:
		encodeFloats(words, sign, sortkit.BitsOf(float32(math.Inf(1))))
	case kind == reflect.Float64:
		encodeFloats(words, sign, sortkit.BitsOf(math.Inf(1)))
	}
}

func encodeFloats(words []uint64, sign, infinity uint64) {
	for i, word := range words {
		words[i] = FloatWord(word, sign, infinity)
	}
}

// FloatWord turns a float's bits into a word that compares as the float does,
// given its type's sign bit and infinity. Both zeros get one word and all NaNs
// the least, since a stable sort must keep keys that compare equal in their order.
func FloatWord(bits, sign, infinity uint64) uint64 {
	size := bits &^ sign
	word := sign + size
	if bits >= sign {
		word = sign - size
	}
	if size > infinity {
		word = 0
	}
	return word
}
