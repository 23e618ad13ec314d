//go:build !linux

package linesort

import "io"

func adviseHugePages([]byte) {}

func widenPipe(io.Reader) {}
