//go:build !linux

package linesort

import "io"

func adviseHugePages([]byte) {}

func discard([]byte) {}

func widenPipe(io.Reader) {}
