//go:build amd64 || arm64 || 386

package cli

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Go takes no action on the real-time signals, but for the first, SIGRTMIN. That one it leaves to the C
// library, so it would end the process, and package os/signal can neither catch nor ignore it.
func init() {
	const sigRTMin, ignore, maskSize = 34, 1, 8
	action := struct {
		handler, flags, restorer uintptr
		mask                     [maskSize]byte
	}{handler: ignore}
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, sigRTMin, uintptr(unsafe.Pointer(&action)), 0, maskSize, 0, 0)
}
