package strsort

import (
	"math/bits"
	"unsafe"

	"github.com/magpie/magpie/internal/sortkit"
)

// A key holds keyBytes of text and then, in three bits, the number of bytes left
// up to keyBytes+1, which tells padding from real zero bytes. Its low
// sortkit.IndexBits are free.
const (
	keyBytes   = 6
	textMask   = ^uint64(1<<(64-8*keyBytes) - 1)
	lengthMask = (keyBytes + 1) << sortkit.IndexBits
)

// keyOf is the part of keyAt that is small enough to inline, for the hot loops.
func keyOf(prefix uint64, left int) uint64 {
	return prefix&textMask | uint64(min(left, keyBytes+1))<<sortkit.IndexBits
}

func keyAt(s string, depth int) uint64 { return keyOf(sortkit.Prefix(s, depth), len(s)-depth) }

// continues reports whether a key's string goes on after it.
func continues(key uint64) bool { return key&lengthMask == lengthMask }

// An item is a string, or the index of one.
type item interface{ string | uint32 | uint }

// text returns the string that x stands for. The sizes are constants in each
// instantiation, so this compiles to one case and no test.
func text[T item](x *T, keys []string) string {
	switch unsafe.Sizeof(*x) {
	case unsafe.Sizeof(""):
		return *(*string)(unsafe.Pointer(x))
	case unsafe.Sizeof(uint32(0)):
		return keys[*(*uint32)(unsafe.Pointer(x))]
	}
	return keys[*(*uint)(unsafe.Pointer(x))]
}

// touch brings each string's byte at depth, or its last, into cache. The loop is
// so short that many misses overlap. The sum only keeps the loads from being
// optimised away.
//
//go:noinline
func touch[T item](items []T, keys []string, depth int) (sum byte) {
	for i := range items {
		if s := text(&items[i], keys); s != "" {
			short := len(s) - 1 - depth // min would compile to a branch
			sum += s[depth+short&(short>>(bits.UintSize-1))]
		}
	}
	return sum
}

// commonPrefix returns the longest prefix of a that b starts with.
func commonPrefix(a, b string) string {
	n := min(len(a), len(b))
	if a[:n] == b[:n] {
		return a[:n]
	}
	const stride = 128
	at := 0
	for n-at > stride && a[at:at+stride] == b[at:at+stride] {
		at += stride
	}
	for ; ; at += 8 {
		if diff := sortkit.Prefix(a, at) ^ sortkit.Prefix(b, at); diff != 0 {
			return a[:at+bits.LeadingZeros64(diff)/8]
		}
	}
}
