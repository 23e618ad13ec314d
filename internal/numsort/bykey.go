package numsort

import (
	"cmp"
	"math"
	"reflect"
	"unsafe"

	"github.com/magpie/magpie/internal/piece"
	"github.com/magpie/magpie/internal/sched"
)

// insertByKeyMax is the most items that are sorted by key with no allocation.
const insertByKeyMax = 32

// SortByKey sorts xs stably by a key that must be a number. It calls key once
// for each item, before it moves any. If w's job is cancelled it leaves xs
// sorted or as it was.
//
// It sorts the items' indexes, and then moves each item to its place.
func SortByKey[E any, K cmp.Ordered](w *sched.Worker, xs []E, key func(E) K) {
	if len(xs) <= insertByKeyMax {
		insertByKey(xs, key)
		return
	}
	words := make([]uint64, len(xs))
	if w == nil {
		encodeKeys(words, xs, key)
	} else {
		sched.For(w, len(xs), 0, func(_ *sched.Worker, lo, hi int) { encodeKeys(words[lo:hi], xs[lo:hi], key) })
	}
	if piece.Cancelled(w) || ascends(w, words) {
		return
	}
	var moved []E
	order := sortIndexes(w, words, func() []uint64 {
		if unsafe.Sizeof(xs[0]) < 8 || hasPointers(reflect.TypeFor[E]()) {
			return make([]uint64, len(xs))
		}
		moved = make([]E, len(xs)) // not needed until the keys are done with
		return unsafe.Slice((*uint64)(unsafe.Pointer(&moved[0])), len(xs))
	})
	if piece.Cancelled(w) {
		return
	}
	if moved == nil {
		moved = make([]E, len(xs))
	}
	piece.For(w, len(xs), func(lo, hi int) { gather(moved[lo:hi], xs, words[lo:hi], order) })
	piece.For(w, len(xs), func(lo, hi int) { copy(xs[lo:hi], moved[lo:hi]) })
}

func gather[E any](to, from []E, words []uint64, indexMask uint64) {
	for i, word := range words {
		to[i] = from[word&indexMask]
	}
}

func insertByKey[E any, K cmp.Ordered](xs []E, key func(E) K) {
	var keys [insertByKeyMax]uint64
	encodeKeys(keys[:len(xs)], xs, key)
	for i := 1; i < len(xs); i++ {
		k, x, j := keys[i], xs[i], i
		for ; j > 0 && k < keys[j-1]; j-- {
			keys[j], xs[j] = keys[j-1], xs[j-1]
		}
		keys[j], xs[j] = k, x
	}
}

// encodeKeys stores each item's key as a word that compares as the key does.
func encodeKeys[E any, K cmp.Ordered](words []uint64, xs []E, key func(E) K) {
	kind := kindOf[K]()
	var sign uint64
	if reflect.Int8 <= kind && kind <= reflect.Int64 {
		sign = 1 << (8*unsafe.Sizeof(*new(K)) - 1) //nolint:govet // strings, which are wider, never come here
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

// encodeFloats gives both zeros one word and all NaNs the least, since a stable
// sort must keep keys that compare equal in their order.
func encodeFloats(words []uint64, sign, infinity uint64) {
	for i, word := range words {
		size := word &^ sign
		encoded := sign + size
		if word >= sign {
			encoded = sign - size
		}
		if size > infinity {
			encoded = 0
		}
		words[i] = encoded
	}
}

// hasPointers reports whether the collector may look inside a value of type t.
func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return hasPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if hasPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Complex128
}
