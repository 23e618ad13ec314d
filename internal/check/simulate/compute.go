package simulate

import (
	"runtime"
	"sync"
	"time"
)

// compute keeps a core busy for about d, without reading the clock, which would
// take longer than the shortest work.
func compute(d time.Duration) { takeSteps(int64(d) * stepsPerMillisecond() / int64(time.Millisecond)) }

var stepsPerMillisecond = sync.OnceValue(func() int64 {
	const steps = 1 << 20
	quickest := time.Hour
	for range 5 {
		start := time.Now()
		takeSteps(steps)
		quickest = min(quickest, max(1, time.Since(start)))
	}
	return steps * int64(time.Millisecond) / int64(quickest)
})

//go:noinline
func takeSteps(n int64) {
	x := uint64(n)
	for range n {
		x = x*x + 1
	}
	runtime.KeepAlive(x)
}
