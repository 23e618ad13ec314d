package sortkit

import (
	"math"
	"reflect"
	"strings"
	"unsafe"
)

// Uncleared is make([]E, n) for a caller that writes each element before reading
// it. make clears on one goroutine, which is longer than all the rest of a sort's
// span; this leaves a large slice without pointers as the allocator found it.
func Uncleared[E any](n int) []E {
	size := unsafe.Sizeof(*new(E))
	if bytes := uint64(n) * uint64(size); bytes >= unclearedMin && bytes <= math.MaxInt && !HasPointers(reflect.TypeFor[E]()) {
		if p := unclearedBytes(int(bytes)); p != nil {
			return unsafe.Slice((*E)(p), n)
		}
	}
	return make([]E, n)
}

// unclearedBytes takes over the buffer of a strings.Builder, the standard
// library's one way to memory that is not cleared. No string of it survives. It
// returns nil unless the Builder's strings are seen to share that buffer.
func unclearedBytes(n int) unsafe.Pointer {
	var b strings.Builder
	b.Grow(n)
	b.WriteByte(0)
	start := unsafe.StringData(b.String())
	b.WriteByte(0)
	if unsafe.StringData(b.String()) != start || b.Cap() < n {
		return nil
	}
	return unsafe.Pointer(start)
}

// ValueAt reads the T that lies offset bytes into x.
func ValueAt[T, E any](x *E, offset uintptr) T { return *(*T)(unsafe.Add(unsafe.Pointer(x), offset)) }

// HasPointers reports whether the collector may look inside a value of type t.
func HasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return HasPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if HasPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Complex128
}

// BitsOf returns the bits of a key of 1, 2, 4 or 8 bytes, and otherwise 0.
func BitsOf[K any](key K) uint64 {
	switch p := unsafe.Pointer(&key); unsafe.Sizeof(key) {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	case 8:
		return *(*uint64)(p)
	}
	return 0
}
