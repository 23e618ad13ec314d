//go:build !linux

package linesort

func adviseHugePages([]byte) {}
