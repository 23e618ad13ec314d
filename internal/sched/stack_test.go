package sched

import (
	"runtime/debug"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

//go:noinline
func useStack(kibibytes int) byte {
	var frame [1 << 10]byte
	if kibibytes > 1 {
		frame[kibibytes] = useStack(kibibytes - 1)
	}
	return frame[kibibytes/2]
}

func TestAGrownStackDoesNotMoveUnderARecursion(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection would shrink it
	moved := make(chan bool)
	go func() {
		GrowStack()
		var local byte
		before := uintptr(unsafe.Pointer(&local))
		local = useStack(10)
		moved <- uintptr(unsafe.Pointer(&local)) != before
	}()
	require.False(t, <-moved)
}
