package sched

// GrowStack gives a new goroutine a stack of 16 KiB, the largest that Go caches.
// Growing costs time for each frame in use, so doing it in one step while there
// are few is several times cheaper than doubling from 2 KiB inside a recursion.
// Without it, searches of 10 to 20 µs take 15% to 30% longer.
func GrowStack() { largeFrame(-1) }

//go:noinline
func largeFrame(i int) byte {
	if i < 0 { // always, so the frame is never written
		return 0
	}
	var frame [12 << 10]byte
	frame[i] = 1
	return frame[i/2]
}
