//go:build !purego

package cmpsort

import "unsafe"

// prefetch asks the CPU to cache what the pointers point to. That is not a read:
// it cannot fault, nor race with a writer.
//
//go:noescape
func prefetch(pointers []unsafe.Pointer)
