package linesort

import (
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// These are only hints to the kernel, so a refusal changes nothing.

func adviseHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }

// discard gives back memory that will not be read again, so that the kernel can reuse it while it is still in the cache.
func discard(memory []byte) { _ = unix.Madvise(memory, unix.MADV_DONTNEED) }

// widenPipe lets the writer of a pipe run further ahead, so that the two ends take turns less often.
func widenPipe(r io.Reader) {
	if file, ok := r.(syscall.Conn); ok {
		if raw, err := file.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
		}
	}
}
