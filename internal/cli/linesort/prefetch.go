//go:build (amd64 || arm64) && !purego

package linesort

// prefetch starts to load both ends of line into the cache, and does not wait for them.
//
//go:noescape
func prefetch(line string)
