// Package vector partitions and sorts 32- and 64-bit integers with AVX2 or AVX-512.
package vector

import (
	"unsafe"

	"github.com/magpie/magpie/internal/sort/sortkit"
)

//go:generate go run ./gen vector_amd64.s

// Support is how much of the vector code a CPU runs.
type Support int

// The levels of support. Each includes those before it.
const (
	None   Support = iota
	AVX2           // Partition
	AVX512         // and Sort
)

func (s Support) String() string { return [...]string{"none", "AVX2", "AVX-512"}[s] }

// Level is this CPU's support. Tests lower it to cover the other paths.
var Level = supported()

// Partitions reports whether Partition may be called for E.
func Partitions[E sortkit.Integer]() bool { return unsafe.Sizeof(E(0)) >= 4 && Level >= AVX2 }

// Sorts reports whether Sort may be called for E.
func Sorts[E sortkit.Integer]() bool { return unsafe.Sizeof(E(0)) >= 4 && Level >= AVX512 }

// Short returns the number of items in sixteen 512-bit vectors: the most that Sort
// takes, and the least that Partition does.
func Short[E sortkit.Integer]() int { return 16 * 64 / int(unsafe.Sizeof(E(0))) }

// Sort sorts xs with a sorting network.
func Sort[E sortkit.Integer](xs []E) {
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
func Partition[E sortkit.Integer](xs []E, pivot E) int {
	items := unsafe.Pointer(unsafe.SliceData(xs))
	switch {
	case len(xs) < Short[E]():
		panic("vector: too few items to partition")
	case Level == AVX512 && unsafe.Sizeof(E(0)) == 8:
		return partition64AVX512(items, len(xs), flip[E](), uint64(pivot))
	case Level == AVX512:
		return partition32AVX512(items, len(xs), flip[E](), uint64(pivot))
	case unsafe.Sizeof(E(0)) == 8:
		return partition64AVX2(items, len(xs), flip[E](), uint64(pivot))
	default:
		return partition32AVX2(items, len(xs), flip[E](), uint64(pivot))
	}
}

// flip returns the bits to invert for E to compare as an unsigned type.
func flip[E sortkit.Integer]() uint64 {
	if ^E(0) > 0 {
		return 0
	}
	return 1 << (8*unsafe.Sizeof(E(0)) - 1)
}
