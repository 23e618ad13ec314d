//go:build !(amd64 || arm64) || purego

package linesort

func prefetch(string) {}
