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
	kind := kindOf[K]()
	var sign uint64
	if reflect.Int8 <= kind && kind <= reflect.Int64 {
		sign = 1 << (reflect.TypeFor[K]().Bits() - 1)
	}
	for i := range words {
		words[i] = bitsOf(key(xs[i])) ^ sign
	}
	switch kind {
	case reflect.Float32:
		encodeFloats(words, 1<<31, uint64(math.Float32bits(float32(math.Inf(1)))))
	case reflect.Float64:
		encodeFloats(words, 1<<63, math.Float64bits(math.Inf(1)))
	}
}

// encodeUnlessSorted is encodeKeys, but writes nothing if the keys ascend and each
// equals one field of its item. It then returns a function that reads the field,
// since key may not be called again.
func encodeUnlessSorted[E any, K cmp.Ordered](words []uint64, xs []E, key func(E) K) (field func(E) K) {
	k, offset, n := key(xs[0]), uintptr(0), 0
	for offset+unsafe.Sizeof(k) <= unsafe.Sizeof(xs[0]) && sortkit.ValueAt[K](&xs[0], offset) != k {
		offset += unsafe.Alignof(k)
	}
	field = func(x E) K { return sortkit.ValueAt[K](&x, offset) }
	if offset+unsafe.Sizeof(k) <= unsafe.Sizeof(xs[0]) && unsafe.Alignof(xs[0]) >= unsafe.Alignof(k) {
		if n, k = followField(xs, key, offset); n == len(xs) {
			return field
		}
	}
	encodeKeys(words[:n], xs, field)
	encodeKeys(words[n:n+1], xs[n:], func(E) K { return k })
	encodeKeys(words[n+1:], xs[n+1:], key)
	return nil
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

func bitsOf[K cmp.Ordered](k K) uint64 {
	switch p := unsafe.Pointer(&k); unsafe.Sizeof(k) {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	default:
		return *(*uint64)(p)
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
