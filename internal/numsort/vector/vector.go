// Package vector partitions and sorts 32- and 64-bit integers with AVX-512.
package vector

import "unsafe"

//go:generate go run ./gen vector_amd64.s

// Integer is an integer type of fixed size.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Enabled reports whether this CPU runs the vector code. Tests clear it to
// cover the portable path.
var Enabled = supported()

// Handles reports whether Sort and Partition may be called for E.
func Handles[E Integer]() bool { return unsafe.Sizeof(E(0)) >= 4 && Enabled }

// Short returns the number of items in sixteen vectors: the most that Sort
// takes, and the least that Partition does.
func Short[E Integer]() int { return 16 * 64 / int(unsafe.Sizeof(E(0))) }

// Sort sorts xs with a sorting network.
func Sort[E Integer](xs []E) {
	items := unsafe.Pointer(unsafe.SliceData(xs))
	switch {
	case len(xs) > Short[E]():
		panic("vector: too many items to sort")
	case unsafe.Sizeof(E(0)) == 8:
		sort64(items, len(xs), flip[E]())
	default:
		sort32(items, len(xs), flip[E]())
	}
}

// Partition moves the items below pivot to the front and returns their number.
func Partition[E Integer](xs []E, pivot E) int {
	items := unsafe.Pointer(unsafe.SliceData(xs))
	switch {
	case len(xs) < Short[E]():
		panic("vector: too few items to partition")
	case unsafe.Sizeof(E(0)) == 8:
		return partition64(items, len(xs), flip[E](), uint64(pivot))
	default:
		return partition32(items, len(xs), flip[E](), uint64(pivot))
	}
}

// flip returns the bits to invert for E to compare as an unsigned type.
func flip[E Integer]() uint64 {
	if ^E(0) > 0 {
		return 0
	}
	return 1 << (8*unsafe.Sizeof(E(0)) - 1)
}
