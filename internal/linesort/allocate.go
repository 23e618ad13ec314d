package linesort

import "unsafe"

// allocate is make for the few large arrays of a sort. It asks for huge pages, because faulting in
// small ones, and then missing them in the TLB, costs as much as the sorting.
func allocate[T any](n int) []T {
	s := make([]T, n)
	if size := n * int(unsafe.Sizeof(*new(T))); size >= 2*pieceSize {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size))
	}
	return s
}
