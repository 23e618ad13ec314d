package linesort

import (
	"runtime/debug"
	"unsafe"
)

// allocate is make for the few large arrays of a sort. It asks for huge pages, because faulting in
// small ones, and then missing them in the TLB, costs as much as the sorting.
func allocate[T any](n int) []T {
	s := make([]T, n)
	if size := n * int(unsafe.Sizeof(*new(T))); size >= 2*pieceSize {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size))
	}
	return s
}

// postponeGC keeps the collector away until the heap passes size. Nearly all that a sort allocates is
// live to the end, and marking it would put a write barrier on every line that moves.
func postponeGC(size int64) (restore func()) {
	const overhead = 16 << 20 // the runtime, pages of output; also about where a collection starts to cost
	if size < overhead {
		return func() {}
	}
	limit := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(limit, size+overhead))
	percent := debug.SetGCPercent(-1)
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}
