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

// reserve allocates the disk space for size more bytes, if w is a large file on ext4, where that halves the time of the writes.
// Elsewhere it may do harm: btrfs does not compress such space.
func reserve(w io.Writer, size int64) {
	if size < pieceSize {
		return
	}
	control(w, func(fd int) {
		var file unix.Stat_t
		var system unix.Statfs_t
		if unix.Fstat(fd, &file) == nil && file.Mode&unix.S_IFMT == unix.S_IFREG && unix.Fstatfs(fd, &system) == nil && system.Type == unix.EXT4_SUPER_MAGIC {
			_ = unix.Fallocate(fd, unix.FALLOC_FL_KEEP_SIZE, file.Size, size)
		}
	})
}

// widenPipe lets the writer of a pipe run further ahead, so that the two ends take turns less often.
func widenPipe(pipe any) {
	control(pipe, func(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, 1<<20) })
}

// control calls f with the file descriptor of stream, if it has one.
func control(stream any, f func(fd int)) {
	if file, ok := stream.(syscall.Conn); ok {
		if raw, err := file.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { f(int(fd)) })
		}
	}
}
