//go:build !linux

package linesort

import "io"

func adviseHugePages([]byte) {}

func discard([]byte) {}

func reserve(io.Writer, int64) {}

func widenPipe(any) {}
