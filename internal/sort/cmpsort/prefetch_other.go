//go:build !amd64 || purego

package cmpsort

import "unsafe"

func prefetch([]unsafe.Pointer) {}
