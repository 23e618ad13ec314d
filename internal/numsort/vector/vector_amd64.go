//go:build !purego

package vector

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

func supported() bool { return cpu.X86.HasAVX512F && cpu.X86.HasPOPCNT }

//go:noescape
func sort32(items unsafe.Pointer, n int, flip uint64)

//go:noescape
func sort64(items unsafe.Pointer, n int, flip uint64)

//go:noescape
func partition32(items unsafe.Pointer, n int, flip, pivot uint64) int

//go:noescape
func partition64(items unsafe.Pointer, n int, flip, pivot uint64) int
