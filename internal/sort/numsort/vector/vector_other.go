//go:build !amd64 || purego

package vector

import "unsafe"

const unsupported = "vector: no vector code in this build"

func supported() Support { return None }

func sort32(unsafe.Pointer, int, uint64)                        { panic(unsupported) }
func sort64(unsafe.Pointer, int, uint64)                        { panic(unsupported) }
func partition32AVX2(unsafe.Pointer, int, uint64, uint64) int   { panic(unsupported) }
func partition64AVX2(unsafe.Pointer, int, uint64, uint64) int   { panic(unsupported) }
func partition32AVX512(unsafe.Pointer, int, uint64, uint64) int { panic(unsupported) }
func partition64AVX512(unsafe.Pointer, int, uint64, uint64) int { panic(unsupported) }
