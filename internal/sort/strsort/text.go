package strsort

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/magpie/magpie/internal/sort/sortkit"
)

// A text key holds keyBytes of a string and then, in three bits, the number of
// bytes left up to keyBytes+1, which tells padding from real zero bytes. Its low
// sortkit.IndexBits are free.
const (
	keyBytes   = 6
	textMask   = ^uint64(1<<(64-8*keyBytes) - 1)
	lengthMask = (keyBytes + 1) << sortkit.IndexBits
)

// TextKey returns the key of s at depth, which must be at most len(s).
func TextKey(s string, depth int) uint64 {
	var text uint64
	start := 0 // of the bytes in text
	if n := len(s); n >= 4 {
		// Two loads that overlap, and slide back near the end, serve nearly every
		// length without a branch on it.
		start = lesser(depth, n-4)
		second := lesser(depth+keyBytes-4, n-4)
		text = fourBytes(s, start)<<32 | fourBytes(s, second)<<(uint(32-8*(second-start))&63)
	} else if n > 0 {
		text = uint64(s[0])<<56 | uint64(s[n/2])<<(uint(56-8*(n/2))&63) | uint64(s[n-1])<<(uint(64-8*n)&63)
	}
	text <<= uint(8*(depth-start)) & 63
	return text&textMask | uint64(lesser(len(s)-depth, keyBytes+1))<<sortkit.IndexBits
}

// fourBytes checks no bounds.
func fourBytes(s string, at int) uint64 {
	return uint64(binary.BigEndian.Uint32((*[4]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), at))[:]))
}

// continues reports whether a text key's string goes on after it.
func continues(key uint64) bool { return key&lengthMask == lengthMask }

// lesser is min for an index, where the compiler would use a branch.
func lesser(a, b int) int { return b + (a-b)&((a-b)>>(bits.UintSize-1)) }

// touch brings each string's bytes at from and to, or else its last, into cache.
// The loop is so short that many misses overlap. The sum only keeps the loads
// from being optimised away. Without this, paths take 1.4 times as long.
//
//go:noinline
func touch(texts []string, from, to int) (sum byte) {
	if len(texts[0])+len(texts[len(texts)-1]) <= 2*(from+2*keyBytes) {
		for _, s := range texts { // short strings seldom cross a cache line; this saves a sixth
			if s != "" {
				sum += s[len(s)-1]
			}
		}
		return sum
	}
	for _, s := range texts {
		if s != "" {
			sum += s[lesser(from, len(s)-1)] + s[lesser(to, len(s)-1)]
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
	const stride = 2 * cacheLine // without long strides, very long strings take 1.15 times as long
	at := 0
	for n-at > stride && a[at:at+stride] == b[at:at+stride] {
		at += stride
	}
	for ; n-at >= 8; at += 8 {
		diff := binary.BigEndian.Uint64([]byte(a[at:][:8])) ^ binary.BigEndian.Uint64([]byte(b[at:][:8]))
		if diff != 0 {
			return a[:at+bits.LeadingZeros64(diff)/8]
		}
	}
	for a[at] == b[at] {
		at++
	}
	return a[:at]
}
