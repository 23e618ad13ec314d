//go:build !purego

package vector

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

func supported() Support {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasPOPCNT:
		return None
	case !cpu.X86.HasAVX512F:
		return AVX2
	}
	return AVX512
}

//go:noescape
func sort32(items unsafe.Pointer, n int, flip uint64)

//go:noescape
func sort64(items unsafe.Pointer, n int, flip uint64)

//go:noescape
func partition32AVX2(items unsafe.Pointer, n int, flip, pivot uint64) int

//go:noescape
func partition64AVX2(items unsafe.Pointer, n int, flip, pivot uint64) int

//go:noescape
func partition32AVX512(items unsafe.Pointer, n int, flip, pivot uint64) int

//go:noescape
func partition64AVX512(items unsafe.Pointer, n int, flip, pivot uint64) int
