package linesort

import "golang.org/x/sys/unix"

// adviseHugePages is only a hint, so a refusal changes nothing.
func adviseHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
